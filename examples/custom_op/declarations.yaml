format: 1
mylib:
- func: scale(Tensor self, float factor=2.0, *, Tensor? shift=None) -> Tensor
