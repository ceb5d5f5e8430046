import dev.linnet.DataType;
import dev.linnet.Model;
import dev.linnet.Options;
import dev.linnet.Session;
import dev.linnet.Tensor;
import java.io.File;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Scanner;

/** Usage: Timer MODEL.lnt FOLDER THREADS. ../interfaces.py says what a timer does. */
public final class Timer {
  /** The app's own array for a tensor: floats for FLOAT32, and bytes for the rest. */
  private record Copy(Tensor tensor, ByteBuffer bytes, float[] floats) {
    static Copy of(Tensor tensor, byte[] contents) {
      ByteBuffer bytes = ByteBuffer.wrap(contents).order(ByteOrder.nativeOrder());
      float[] floats = tensor.getType() == DataType.FLOAT32 ? new float[tensor.getCount()] : null;
      if (floats != null)
        bytes.asFloatBuffer().get(floats);
      return new Copy(tensor, bytes, floats);
    }

    void write() {
      if (floats != null)
        tensor.write(floats);
      else
        tensor.write(bytes);
    }

    int read() {
      return floats != null ? tensor.read(floats) : tensor.read(bytes);
    }

    byte[] contents() {
      if (floats != null)
        bytes.asFloatBuffer().put(floats);
      return bytes.array();
    }
  }

  private final Session session;
  private final List<Copy> inputs = new ArrayList<>(), outputs = new ArrayList<>();

  private Timer(Session session, String folder) throws IOException {
    this.session = session;
    for (Tensor input : session.getInputs())
      inputs.add(Copy.of(input, Files.readAllBytes(Path.of(folder, inputs.size() + ".in"))));
    frame();
    for (Tensor output : session.getOutputs()) {
      Copy copy = Copy.of(output, new byte[output.getCount() * output.getType().getSize()]);
      copy.read();
      Files.write(Path.of(folder, outputs.size() + ".out"), copy.contents());
      outputs.add(copy);
    }
  }

  private void frame() {
    for (Copy input : inputs) input.write();
    session.run();
    for (Copy output : outputs) output.read();
  }

  private static long nanosecondsFor(Runnable work, int times) {
    long start = System.nanoTime();
    for (int i = 0; i < times; i++) work.run();
    return System.nanoTime() - start;
  }

  public static void main(String[] arguments) throws IOException {
    Options options = new Options().setThreads(Integer.parseInt(arguments[2]));
    Timer timer =
        new Timer(Model.open(new File(arguments[0])).createSession(options), arguments[1]);
    for (Scanner turns = new Scanner(System.in); turns.hasNext();) {
      Runnable work = turns.nextInt() != 0 ? timer::frame : timer.session::run;
      int batches = turns.nextInt(), frames = turns.nextInt();
      long least = Long.MAX_VALUE;
      for (int i = 0; i < batches; i++) least = Math.min(least, nanosecondsFor(work, frames));
      System.out.println(1e-9 * least / frames);
    }
  }
}
