"""A BERT checkpoint in safetensors, as a graph for ONNX Runtime.

Many embedders and cross-encoders are published without an ONNX export. Exporting one takes PyTorch,
a hundred times the size of the runtime; but ONNX Runtime has BERT's blocks as operators, so it is
enough to wire the checkpoint's tensors to them.
"""

from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from safetensors.numpy import load_file

from .interface import ModelError

_FUSED = "com.microsoft"  # The domain of ONNX Runtime's own operators.
_INPUTS = ("input_ids", "attention_mask", "token_type_ids")
_SUPPORTED = {"model_type": "bert", "hidden_act": "gelu", "position_embedding_type": "absolute"}


def bert_graph(weights: Path, config: dict[str, Any]) -> bytes:
    """The serialised model. Its output is the logits if it has a classifier, or else each token's state."""
    for key, supported in _SUPPORTED.items():
        if config.get(key, supported) != supported:
            raise ModelError(f"A model whose {key} is `{config[key]}` must be exported to ONNX first.")
    graph = _Graph(weights, config)
    state = graph.embeddings()
    for layer in range(config["num_hidden_layers"]):
        state = graph.layer(f"encoder.layer.{layer}", state)
    return graph.serialise(graph.classifier(state) if "classifier.weight" in graph.tensors else state)


class _Graph:
    """Each method adds operators, and returns the name of the value that they compute."""

    def __init__(self, weights: Path, config: dict[str, Any]) -> None:
        self.tensors = {
            name.removeprefix("bert."): tensor.astype(np.float32, copy=False)
            for name, tensor in load_file(weights).items()
        }
        self._heads = config["num_attention_heads"]
        self._epsilon = config["layer_norm_eps"]
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._ids, self._mask, self._types = (
            self._add("Cast", name, to=TensorProto.INT32) for name in _INPUTS
        )

    def embeddings(self) -> str:
        tables = [f"embeddings.{kind}_embeddings.weight" for kind in ("word", "position", "token_type")]
        state = self._add(
            "EmbedLayerNormalization",
            self._ids,
            self._types,
            *(self.tensors[table] for table in tables),
            *self._parameters("embeddings.LayerNorm"),
            domain=_FUSED,
            epsilon=self._epsilon,
        )
        self._nodes[-1].output.append("unused_mask_index")  # The operator insists on a second output.
        return state

    def layer(self, name: str, state: str) -> str:
        projections = [
            self._parameters(f"{name}.attention.self.{part}") for part in ("query", "key", "value")
        ]
        weight, bias = map(np.concatenate, zip(*projections))
        attended = self._add(
            "Attention", state, weight.T, bias, self._mask, domain=_FUSED, num_heads=self._heads
        )
        state = self._residual(f"{name}.attention.output", attended, state)
        expanded = self._add("Gelu", self._dense(f"{name}.intermediate.dense", state), domain=_FUSED)
        return self._residual(f"{name}.output", expanded, state)

    def classifier(self, state: str) -> str:
        first_token = self._add("Gather", state, np.array(0), axis=1)
        return self._dense("classifier", self._add("Tanh", self._dense("pooler.dense", first_token)))

    def serialise(self, output: str) -> bytes:
        graph = helper.make_graph(
            self._nodes,
            "bert",
            [helper.make_tensor_value_info(name, TensorProto.INT64, ["batch", "tokens"]) for name in _INPUTS],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)],
            self._constants,
        )
        operator_sets = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        return helper.make_model(graph, opset_imports=operator_sets, ir_version=8).SerializeToString()

    def _residual(self, name: str, value: str, skipped: str) -> str:
        return self._add(
            "SkipLayerNormalization",
            self._dense(f"{name}.dense", value),
            skipped,
            *self._parameters(f"{name}.LayerNorm"),
            domain=_FUSED,
            epsilon=self._epsilon,
        )

    def _dense(self, name: str, value: str) -> str:
        weight, bias = self._parameters(name)
        return self._add("Add", self._add("MatMul", value, weight.T), bias)

    def _parameters(self, name: str) -> tuple[np.ndarray, np.ndarray]:
        return self.tensors[f"{name}.weight"], self.tensors[f"{name}.bias"]

    def _add(self, operator: str, *operands: str | np.ndarray, **attributes: Any) -> str:
        output = f"value{len(self._nodes)}"
        inputs = [operand if isinstance(operand, str) else self._constant(operand) for operand in operands]
        self._nodes.append(helper.make_node(operator, inputs, [output], **attributes))
        return output

    def _constant(self, tensor: np.ndarray) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(tensor, name))
        return name
