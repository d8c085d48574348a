-- Fits a small network to the sum of the sines of its inputs, on the simulated NPU.
local ab = require("atenbind")

local SAMPLES, INPUTS, HIDDEN, STEPS, RATE = 64, 4, 16, 200, 0.05

local function draw(deviation, shape)
  return ab.aten_normal_float_float(0, deviation, shape, nil, nil, nil, "npu")
end

local function parameter(shape)
  local tensor = draw(0.5, shape)
  tensor:set_requires_grad(true)
  return tensor
end

ab.manual_seed(42)
local x = draw(1, { SAMPLES, INPUTS })
local y = x:sin():sum_dim_intlist({ 1 }, true)
local w1, b1 = parameter({ HIDDEN, INPUTS }), parameter({ HIDDEN })
local w2, b2 = parameter({ 1, HIDDEN }), parameter({ 1 })
local optimizer = ab.optimizer_sgd({ w1, b1, w2, b2 }, RATE)

for step = 0, STEPS do
  local loss = x:linear(w1, b1):tanh():linear(w2, b2):mse_loss(y)
  if step % 50 == 0 then
    print(("step %3d  loss %.6f"):format(step, loss:item()))
  end
  loss:backward()
  optimizer:step()
  optimizer:zero_grad()
end
