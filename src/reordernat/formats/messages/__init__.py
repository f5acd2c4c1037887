"""The syntax inside one string of an application: placeholders, tags, plurals and selectors."""
