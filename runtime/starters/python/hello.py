import atenbind as ab

# With device="npu" the same runs on the simulated device.
x = ab.tensor([[1.0, 2.0], [3.0, 4.0]], requires_grad=True)

square = x @ x
print("x @ x", square, sep="\n")

square.sum().backward()
print("the gradient of its sum", x.grad, sep="\n")
