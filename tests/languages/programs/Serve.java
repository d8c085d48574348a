import com.example.ops.*;
import java.nio.file.*;
import java.util.*;
import java.util.concurrent.*;

/** Eight threads call one frozen program, and close nothing. Each round prints the worst error and the memory. */
public class Hello {
  public static void main(String[] arguments) throws Exception {
    Torch.setNumThreads(1);
    Program model = Program.load("model.pt2").freeze();
    Map<String, Tensor> cases = Torch.load("cases.safetensors", Device.CPU);
    var tasks = new ArrayList<Callable<Double>>();
    for (int thread = 0; thread < 8; thread++) {
      List<Tensor> inputs = List.of(cases.get("ids" + thread), cases.get("mask" + thread));
      float[] expected = cases.get("result" + thread).toFloatArray();
      tasks.add(() -> {
        for (int call = 1; call < 313; call++) {
          model.run(inputs);
        }
        float[] result = model.run(inputs).get(0).toFloatArray();
        double worst = 0;
        for (int i = 0; i < expected.length; i++) {
          worst = Math.max(worst, Math.abs(result[i] - expected[i]));
        }
        return worst;
      });
    }
    try (var pool = Executors.newFixedThreadPool(8)) {
      for (int round = 0; round < 4; round++) {
        double worst = 0;
        for (Future<Double> done : pool.invokeAll(tasks)) {
          worst = Math.max(worst, done.get());
        }
        var status = Files.readAllLines(Path.of("/proc/self/status")).stream();
        System.out.println(worst + " " + status.filter(line -> line.startsWith("VmRSS")).findAny().get());
      }
    }
  }
}
