"""Fitted models as files that hold only data. The format is described in ``docs/model-files.md``."""

from fasrank.saving.files import ModelFileError, is_model_file, load, save
from fasrank.saving.values import CannotSave

__all__ = ["CannotSave", "ModelFileError", "is_model_file", "load", "save"]
