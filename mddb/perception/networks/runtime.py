"""Running ONNX networks on the CPU."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import onnxruntime
from numpy.typing import NDArray

from mddb.errors import ModelError
from mddb.perception.cores import cores


class Network:
    """A loaded network, given as a file or as its bytes."""

    def __init__(self, model: Path | bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = cores()
        # Spinning threads would take the cores from the decoder between pictures.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        # A plan kept for each picture size would grow with the library.
        options.enable_mem_pattern = False
        options.log_severity_level = 3
        try:
            self._session = onnxruntime.InferenceSession(
                model, options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # The runtime's errors share no base class.
            if isinstance(model, bytes):
                raise
            raise ModelError(
                f"cannot load {model}: {error}. Delete its folder to have it made again"
            ) from error

    def __call__(self, **inputs: NDArray[Any]) -> list[NDArray[Any]]:
        return list(self._session.run(None, inputs))
