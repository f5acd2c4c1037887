"""Importing this module disables the telemetry of the dependencies, which read these variables when they load."""

import os

# Without the first, ONNX Runtime stores a device id and an upload queue in the home directory, and starts an uploader.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
