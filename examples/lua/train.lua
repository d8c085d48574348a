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
local y = ab.aten_sum_dim_intlist(ab.aten_sin(x), { 1 }, true)
local w1, b1 = parameter({ HIDDEN, INPUTS }), parameter({ HIDDEN })
local w2, b2 = parameter({ 1, HIDDEN }), parameter({ 1 })

for step = 0, STEPS do
  local output = ab.aten_linear(ab.aten_tanh(ab.aten_linear(x, w1, b1)), w2, b2)
  local loss = ab.aten_mse_loss(output, y)
  if step % 50 == 0 then
    print(("step %3d  loss %.6f"):format(step, ab.aten_item(loss)))
  end
  loss:backward()
  for _, each in ipairs({ w1, b1, w2, b2 }) do
    ab.no_grad(ab.aten_sub__tensor, each, each:grad(), RATE)
    each:set_grad(nil)
  end
end
