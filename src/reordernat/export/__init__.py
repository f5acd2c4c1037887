"""From trained weights to int8 ONNX graphs, and to CTranslate2."""
