package pipelineprobe;

import java.io.File;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.Arrays;

/**
 * Writes samples to the file that the system property {@code pipeline.trace} names. The newest samples are in a mapped
 * window at the start of that file, so they outlast any death of the JVM.
 */
public final class Probe {
    private static final long FINGERPRINT = $$fingerprint;
    private static final int POINTS = $$points;

    private static final int WRITTEN_AT = 8, USED_AT = 16, ENDING_AT = 20, FULL_AT = 21, HEADER = 32, WINDOW = 1 << 18;
    private static final long LARGEST_TRACE = 2L << 30;
    private static final int LONGEST_ARRAY = 1 << 16;
    // A point writes this many elements freely, then on average EARNED a sample, so the cost of a loop stays linear.
    private static final long ALLOWANCE = 1 << 22, EARNED = 24;

    private static final long[] SPENT = new long[POINTS], COPIED = new long[POINTS];
    private static final ThreadLocal<Probe> OWN = ThreadLocal.withInitial(Probe::new);
    private static final byte[] SPARE = new byte[WINDOW];
    private static RandomAccessFile file;
    private static ByteBuffer window;
    private static long written;
    private static int used;
    private static boolean open;

    static {
        boolean interrupted = Thread.interrupted();
        try {
            File path = new File(System.getProperty("pipeline.trace", "pipeline.trace"));
            path.delete();
            file = new RandomAccessFile(path, "rw");
            file.write(new byte[HEADER + WINDOW]);
            window = file.getChannel().map(FileChannel.MapMode.READ_WRITE, 0, HEADER + WINDOW);
            window.putLong(0, FINGERPRINT);
            open = true;
            Runtime.getRuntime().addShutdownHook(new Thread(Probe::noteEnding, "pipeline probe"));
        } catch (IOException | IllegalStateException e) {
            System.err.println("pipeline: the trace may be incomplete: " + e);
        }
        if (interrupted) {
            Thread.currentThread().interrupt();
        }
    }

    private byte[] bytes = new byte[256];
    private int length, point;
    private boolean affords;

    private Probe() {}

    /** Tells the end of main (1) from System.exit (2), which a test runner calls as a matter of course. */
    private static void noteEnding() {
        byte ending = 1;
        for (StackTraceElement[] stack : Thread.getAllStackTraces().values()) {
            for (int i = 0; i + 1 < stack.length; i++) {
                boolean exits = stack[i].getClassName().equals("java.lang.System") && stack[i].getMethodName().equals("exit");
                if (exits && !stack[i + 1].getClassName().startsWith("org.junit.")) {
                    ending = 2;
                }
            }
        }
        window.put(ENDING_AT, ending);
    }

    public static Probe at(int point) {
        Probe probe = OWN.get();
        SPENT[point] = Math.max(0, SPENT[point] - EARNED);
        probe.affords = SPENT[point] < ALLOWANCE;
        probe.point = point;
        probe.length = 0;
        return probe.add(point);
    }

    /** A copy of an array of integers, or null if it costs too much. */
    @SuppressWarnings("unchecked")
    public static <T> T copy(int point, T array) {
        int size = array == null ? 0 : Array.getLength(array);
        COPIED[point] = Math.max(0, COPIED[point] - 16 * EARNED);
        if (array == null || size > LONGEST_ARRAY || COPIED[point] > 16 * ALLOWANCE) {
            return null;
        }
        COPIED[point] += size;
        Object copy = Array.newInstance(array.getClass().getComponentType(), size);
        System.arraycopy(array, 0, copy, 0, size);
        return (T) copy;
    }

    public Probe add(long value) {
        if (length + 10 > bytes.length) {
            bytes = Arrays.copyOf(bytes, 2 * bytes.length);
        }
        long rest = value << 1 ^ value >> 63;
        for (; rest >>> 7 != 0; rest >>>= 7) {
            bytes[length++] = (byte) (rest | 128);
        }
        bytes[length++] = (byte) rest;
        return this;
    }

    public Probe add(boolean value) {
        return add(value ? 1 : 0);
    }

    public Probe add(double value) {
        return add(Double.doubleToRawLongBits(value));
    }

    /** -1 for null; else twice the length, and one more if the elements follow. */
    public Probe array(Object array, boolean integral) {
        if (array == null) {
            return add(-1);
        }
        int size = Array.getLength(array);
        if (!integral || !affords || size > LONGEST_ARRAY) {
            return add(2L * size);
        }
        add(2L * size + 1);
        SPENT[point] += size;
        for (int i = 0; i < size; i++) {
            add(array instanceof int[] ? ((int[]) array)[i] : Array.getLong(array, i));
        }
        return this;
    }

    public void end() {
        append(bytes, length);
    }

    /** A record counts only once it is whole, so a StackOverflowError in here cannot leave half of one. */
    private static synchronized void append(byte[] record, int length) {
        try {
            if (open && used + length > WINDOW) {
                window.position(HEADER);
                window.get(SPARE, 0, used);
                write(SPARE, used);
            }
            if (open && length > WINDOW) {
                write(record, length);
            } else if (open) {
                window.position(HEADER + used);
                window.put(record, 0, length);
                window.putInt(USED_AT, used += length);
            }
        } catch (IOException e) {
            stop();
        }
    }

    private static void write(byte[] records, int length) throws IOException {
        file.seek(HEADER + WINDOW + written);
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
