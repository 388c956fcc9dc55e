package pipelineprobe;

/**
 * The budgets of one program point. Its samples are first all recorded, then screened, and in the end more and more of
 * them are skipped. Beyond its own budget it may spend as much as is left of one that all points share, so the first
 * hot point gets half of that and none gets all. Threads may race here, which only blurs the counts.
 */
final class Site {
    private static final long OWN_BYTES = 1 << 16, BYTES_FOR_TESTS = 1 << 19;
    private static final long OWN_WORK = 1 << 24, WORK_FOR_A_TEST = 1 << 18;
    /** Long arrays are recorded freely up to this many elements, then at EARNED a sample, so a loop's cost stays linear. */
    private static final long OWN_ELEMENTS = 1 << 15, EARNED = 24;
    private static final int SAMPLES_FOR_A_TEST = 16, REPORT_EVERY = 1 << 10;
    /** A suite of tests has many hot points, and so shares less. */
    private static final boolean IS_THRIFTY = Boolean.getBoolean("pipeline.thrifty");
    private static long sharedBytes = IS_THRIFTY ? 1 << 20 : 64 << 20, sharedWork = IS_THRIFTY ? 1L << 28 : 1L << 32;

    final int point;
    private long bytes, work, workInTest, elements, copied, unrecorded;
    private int test, tests, credit;
    private long wait, gap;
    private boolean hasSkipped;
    private Screen screen;

    Site(int point) {
        this.point = point;
    }

    static void prepare() {
        new Screen(new long[1], 0, 1).admit(new long[1], 0);
    }

    /** Whether the next sample is recorded whatever its values are. */
    boolean chooses() {
        if (test != Probe.test) {
            startTest();
        }
        Probe.SKIP[point] = workInTest > WORK_FOR_A_TEST ? stride() : 0;
        if (--wait >= 0) {
            return false;
        }
        elements = Math.max(0, elements - EARNED);
        if (bytes >= Math.max(OWN_BYTES, sharedBytes) && --credit < 0) {
            credit = 0;
            wait = gap += 1 + gap / (test == 0 ? 256 : 2);
        }
        return true;
    }

    private void startTest() {
        test = Probe.test;
        tests++;
        credit = bytes < BYTES_FOR_TESTS ? SAMPLES_FOR_A_TEST : 0;
        gap = bytes < BYTES_FOR_TESTS ? 0 : 64;
        wait = workInTest = 0;
        report();
    }

    private int stride() {
        if (!hasSkipped) {
            hasSkipped = true;
            report();
        }
        return (int) Math.min((workInTest - WORK_FOR_A_TEST) >> 14, 1 << 20);
    }

    boolean affords(int size) {
        boolean affords = elements < Math.max(OWN_ELEMENTS, sharedBytes / 16);
        elements += affords ? size : 0;
        return affords;
    }

    boolean affordsCopy(int size) {
        copied = Math.max(0, copied - 16 * EARNED);
        boolean affords = copied < Math.max(OWN_ELEMENTS, sharedBytes);
        copied += affords ? size : 0;
        return affords;
    }

    void spend(int length) {
        bytes += length;
        sharedBytes -= bytes > OWN_BYTES ? length : 0;
    }

    /** Whether a sample might break a claim that the recorded ones bear out. */
    boolean isNews(long[] values, int start, int width) {
        Screen own = screen;
        if (own == null) {
            screen = new Screen(values, start, width);
            return true;
        }
        if (!own.covers(values, start)) {
            own.admit(values, start);
            return true;
        }
        if (workInTest > 0) {
            workInTest += own.cost();
        }
        if (++unrecorded % REPORT_EVERY == 1) {
            charge(own.cost() * REPORT_EVERY);
            report();
        }
        return false;
    }

    private void charge(long cost) {
        if (work < Math.max(OWN_WORK, sharedWork)) {
            work += cost;
            sharedWork -= work > OWN_WORK ? cost : 0;
        } else if (workInTest == 0) {
            workInTest = 1;
        }
    }

    void report() {
        TraceFile.note(point, unrecorded, tests, hasSkipped);
    }
}
