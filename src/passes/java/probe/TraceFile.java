package pipelineprobe;

import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/**
 * The file that the system property {@code pipeline.trace} names. A header, the counts of each point and the newest
 * samples are in a mapped window at its start, so they outlast any death of the JVM.
 */
final class TraceFile {
    static final int POINTS = $$points;
    private static final long FINGERPRINT = $$fingerprint;

    private static final int WRITTEN_AT = 8, USED_AT = 16, ENDING_AT = 20, FULL_AT = 21, HEADER = 32, COUNTS = 16;
    private static final int SAMPLES_AT = HEADER + COUNTS * POINTS, WINDOW = 1 << 18;
    private static final long LARGEST_TRACE = 2L << 30;

    private static final byte[] SPARE = new byte[WINDOW];
    private static RandomAccessFile file;
    private static ByteBuffer window;
    private static long written;
    private static int used;
    private static boolean open;

    private TraceFile() {}

    static void open() {
        boolean interrupted = Thread.interrupted();
        try {
            File path = new File(System.getProperty("pipeline.trace", "pipeline.trace"));
            path.delete();
            file = new RandomAccessFile(path, "rw");
            file.write(new byte[SAMPLES_AT + WINDOW]);
            window = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, SAMPLES_AT + WINDOW);
            window.putLong(0, FINGERPRINT);
            open = true;
            Runtime.getRuntime().addShutdownHook(new Thread("pipeline probe") {
                @Override
                public void run() {
                    noteEnding();
                }
            });
        } catch (IOException | IllegalStateException e) {
            System.err.println("pipeline: the trace may be incomplete: ".concat(e.toString()));
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    /** Tells the end of main (1) from System.exit (2), which a test runner calls as a matter of course. */
    private static void noteEnding() {
        byte ending = 1;
        for (StackTraceElement[] stack : Thread.getAllStackTraces().values()) {
            for (int i = 0; i + 1 < stack.length; i++) {
                boolean exits = stack[i].getClassName().equals("java.lang.System") && stack[i].getMethodName().equals("exit");
                String caller = stack[i + 1].getClassName();
                if (exits && !caller.startsWith("org.junit.") && !caller.startsWith("pipelinetests.")) {
                    ending = 2;
                }
            }
        }
        Probe.flush();
        window.put(ENDING_AT, ending);
    }

    /** Says that a point was reached: how many of its samples were only screened, and in how many tests. */
    static void note(int point, long unrecorded, int tests, boolean hasSkipped) {
        if (window != null) {
            int at = HEADER + COUNTS * point;
            window.putLong(at, unrecorded).putInt(at + 8, tests).putInt(at + 12, hasSkipped ? 2 : 1);
        }
    }

    /** A record counts only once it is whole, so a StackOverflowError in here cannot leave half of one. */
    static synchronized void append(byte[] record, int length) {
        try {
            if (open && used + length > WINDOW) {
                window.position(SAMPLES_AT);
                window.get(SPARE, 0, used);
                write(SPARE, used);
            }
            if (open && length > WINDOW) {
                write(record, length);
            } else if (open) {
                window.position(SAMPLES_AT + used);
                window.put(record, 0, length);
                window.putInt(USED_AT, used += length);
            }
        } catch (IOException e) {
            stop();
        }
    }

    private static void write(byte[] records, int length) throws IOException {
        file.seek(SAMPLES_AT + WINDOW + written);
        file.write(records, 0, length);
        window.putInt(USED_AT, used = 0);
        window.putLong(WRITTEN_AT, written += length);
        if (written >= LARGEST_TRACE) {
            stop();
        }
    }

    private static void stop() {
        open = false;
        window.put(FULL_AT, (byte) 1);
    }
}
