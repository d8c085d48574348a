import atenbind.Tensor;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;

public class Add {
  static final int CALLS = 1000;

  static double batch(Tensor x) {
    long start = System.nanoTime();
    for (int call = 0; call < CALLS; call++) {
      x.add(x).close();
    }
    return (System.nanoTime() - start) / (double) CALLS;
  }

  public static void main(String[] arguments) throws IOException {
    Tensor x = Tensor.of(new float[] {1, 2, 3, 4});
    var lines = new BufferedReader(new InputStreamReader(System.in));
    while (lines.readLine() != null) {
      System.out.println(batch(x));
    }
  }
}
