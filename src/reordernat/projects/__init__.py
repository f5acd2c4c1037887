"""Translating files and directories, and updating their translations without overwriting a person's edits.

`api.translate_project` finds the files (`discovery`), plans the update of each from the lock file (`files`, `catalogs`,
`ownership`, `lock`), translates the segments of many files together (`batching`), and writes them.
"""

from reordernat.projects.api import translate_project
from reordernat.projects.report import FileResult, FileStatus, ProjectReport

__all__ = ["FileResult", "FileStatus", "ProjectReport", "translate_project"]
