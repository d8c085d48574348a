// Java's side of language_features.py.

import static atenbind.Index.*;

import atenbind.*;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.*;

class Features extends Main {
  static void each(Tensor... tensors) { Arrays.stream(tensors).forEach(Main::show); }

  static Tensor leaf(Tensor x) { return x.clone().requiresGrad_(); }

  static Tensor cube(Tensor x) {
    return Torch
        .customFunction(List.of(x),
            saved
            -> {
              saved.add(x);
              return List.of(x.mul(x).mul(x));
            },
            (gradients, saved, needsGradient) -> List.of(saved.get(0).mul(saved.get(0)).times(3).mul(gradients.get(0))))
        .get(0);
  }

  static Tensor derive(Tensor y, Tensor x) {
    return Torch.autogradGrad(List.of(y.sum()), List.of(x), new Options.AutogradGrad().createGraph(true)).get(0);
  }

  static Value train(Tensor x, Map<String, Tensor> weights, Value state) {
    weights.values().forEach(weight -> weight.setRequiresGrad(true));
    var optimizer = Optimizer.adamw(weights.values(), new Options.OptimizerAdamw().lr(0.1).weightDecay(0.2));
    if (state != null) {
      optimizer.loadStateDict(state);
    }
    var scaler = Scaler.create();
    for (int step = 0; step < 3; step++) {
      try (var _ = new Scope()) {
        Tensor loss = x.linear(weights.get("weight"), weights.get("bias")).mseLoss(x.get(ALL, until(2)));
        show(loss.toDouble());
        scaler.scale(loss).backward();
        scaler.unscale(optimizer);
        Torch.clipGradNorm(weights.values(), 1);
        scaler.step(optimizer);
        scaler.update();
        optimizer.zeroGrad();
      }
    }
    return optimizer.stateDict();
  }

  static Value named(String name, Tensor tensor) { return Value.fromWeights(Map.of(name, tensor)); }

  static void run(Device device, String folder) throws Exception {
    tour(device, folder);
    // What a callback captured is let go by the first collection, and freed by the second.
    Torch.collect();
    Torch.collect();
    runCase("nothing left", () -> show(Torch.liveHandles()));
  }

  static void tour(Device device, String folder) throws Exception {
    Tensor x = Tensor.of(new float[] {0, 1, 2, 3, 4, 5}, 2, 3).to(device);
    runCase("arithmetic", () -> each(x.times(3).rsubScalar(2).plus(x.div(2)), x.plus(1).reciprocal(), x.unaryMinus()));
    runCase("methods", () -> each(x.matmul(x.t()).log1p().softmax(-1).sumDim(0), x.clamp(null, 2)));
    runCase("an error in a chain", () -> each(x.linear(x, x.view(4).neg()).get(0).sum()));
    runCase("reading by index", () -> {
      each(x.get(1, from(1)), x.get(ELLIPSIS, ALL.step(2)), x.get(NEW_AXIS, -1, range(0, -1)));
      each(x.get(x.gtScalar(3)), x.get(ALL, Tensor.of(new long[] {2, 0}).to(device)));
    });
    runCase("a wrong index", () -> each(x.get(2L)));
    runCase("assigning by index", () -> {
      Tensor y = x.clone();
      y.assign(7, 0, from(1));
      y.assign(y.get(0).times(2), 1);
      y.assign(-1, y.gtScalar(10));
      each(y);
    });
    runCase("printing", () -> show("" + x));
    runCase("numbers", () -> List.of(x.sum().toDouble(), x.max().toLong()).forEach(Main::show));
    runCase("a named reduction", () -> each(x.mseLoss(x.times(2), Torch.REDUCTION_SUM)));
    runCase("a custom function, twice derived", () -> {
      Tensor input = leaf(x);
      Tensor y = cube(input);
      Tensor first = derive(y, input);
      each(y, first, derive(first, input));
    });
    runCase("a hook, then none", () -> {
      Tensor input = leaf(x);
      long hook = input.registerHook(gradient -> gradient.times(10));
      each(derive(input.mul(input), input));
      input.removeHook(hook);
      each(derive(input.mul(input), input));
    });
    runCase("an error in a callback", () -> {
      Tensor input = leaf(x);
      var own = new IllegalStateException("my own error");
      input.registerHook(gradient -> { throw own; });
      try {
        input.sum().backward();
      } catch (IllegalStateException caught) {
        show(caught == own ? own.getMessage() : null);
      }
    });
    runCase("a panic in a callback", () -> {
      Tensor input = leaf(x);
      input.registerHook(gradient -> { throw new AssertionError("my own panic"); });
      try {
        input.sum().backward();
      } catch (AssertionError caught) {
        show(caught.getMessage());
        show(Torch.gradEnabled());
      }
    });
    runCase("autocast", () -> {
      Runnable product = () -> show(x.matmul(x.t()).dtype());
      try (var _ = Torch.autocast(device, Dtype.BFLOAT16).enter()) {
        product.run();
        Torch.noAutocast(device).run(product);
      }
      product.run();
    });
    runCase("a warning", () -> {
      Torch.setWarningHandler(Main::show);
      Ops.atenAddOut(x, x, x.get(0).clone());
      Torch.setWarningHandler(null);
    });
    runCase("devices", () -> {
      show(device.isAvailable());
      show(Torch.withCurrentDevice(x.device()).call(device::current));
    });
    runCase("stopping and resuming", () -> {
      var weights = new TreeMap<>(Torch.load(folder + "/first.safetensors", device));
      var entries = Map.of("optimizer", train(x, weights, null), "model", Value.fromWeights(weights));
      Torch.weightsSave(folder + "/halfway.pt", Value.fromEntries(entries));
      Value checkpoint = Torch.weightsLoad(folder + "/halfway.pt", device);
      var resumed = checkpoint.get("model").weights();
      train(x, resumed, checkpoint.get("optimizer"));
      Torch.save(resumed, folder + "/last.safetensors");
    });
    runCase("a truncated file", () -> Torch.load(folder + "/cut.safetensors", device));
    runCase("an opaque value", () -> show(Torch.weightsLoad(folder + "/options.pt").get("options").typeName()));
    String model = folder + "/model.pt2";
    Tensor row = x.get(until(1));
    runCase("files in memory", () -> {
      each(Torch.loadBytes(Torch.saveBytes(Map.of("x", x), ".npz"), device).get("x"));
      byte[] file = Files.readAllBytes(Path.of(model));
      show(Program.namesInBytes(file));
      show(Program.loadBytes(file, "model", device).run(List.of(x, row)));
    });
    runCase("an exported program", () -> {
      Program program = Program.load(model, device);
      show(program.run(List.of(x, row)));
      Value args = Value.fromTuple(List.of(Value.fromTensor(x.get(from(1)))));
      show(program.call(args, named("shift", row)).get("total").asTensor());
      show(program.namedBuffers().keySet());
    });
    runCase("a wrong input", () -> Program.load(model, device).run(List.of(x.t(), row)));
    runCase("training a program", () -> {
      Program program = Program.load(model, device);
      Tensor weight = program.namedParameters().get("weight");
      program.run(List.of(x, row)).get(1).backward();
      Optimizer.sgd(List.of(weight), 0.5).step();
      each(weight);
      program.save(folder + "/tuned.pt2");
    });
    runCase("a read while recording", () -> Torch.record(List.of(x), () -> List.of(x.divScalar(x.max().item()))));
    runCase("a frozen read", () -> {
      show(Torch.recordFrozen(List.of(x), () -> List.of(x.divScalar(x.max().item()))).run(List.of(x.times(2))));
    });
    runCase("a recording", () -> {
      Tensor weight = leaf(x);
      Program program = onThreads(
          java.util.concurrent.Executors.newVirtualThreadPerTaskExecutor(), 1, index -> Torch.record(List.of(x), () -> {
            Torch.recordName("weight", weight);
            wander();
            return List.of(x.linear(weight).get(0).plus(1));
          })).get(0);
      show(program.parameterNames());
      show(program.run(List.of(x.neg())));
    });
    runCase("a nested recording", () -> {
      Program program = Torch.recordCall(null, named("x", x), false, () -> named("x", x.neg()));
      show(program.call(null, named("x", x.times(2))).get("x").asTensor());
    });
  }
}
