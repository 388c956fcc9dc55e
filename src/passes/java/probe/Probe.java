package pipelineprobe;

import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.Collection;
import java.util.Map;

/**
 * Gathers the values of one thread's samples. A sample is a row of slots on a stack, where that of a call waits until
 * the call ends. Nothing here runs code of the program, and nothing has a lambda, since the first one is slow to
 * compile and to start.
 */
public final class Probe {
    private static final int LONGEST_ARRAY = 1 << 16, LONGEST_ARRAY_OF_OBJECTS = 128, SHORT_ARRAY = 32;
    /** The slots below a sample: whether it is sure to be recorded, and where the values from a call's entry end. */
    private static final int CHOSEN = -1, HELD = -2, BELOW = 2;
    private static final int WIDEST = 160;

    /** The classes whose {@code size} reads a field. A view or a wrapper might ask a collection of the program. */
    private static final ClassValue<Boolean> IS_PLAIN = new ClassValue<Boolean>() {
        @Override
        protected Boolean computeValue(Class<?> type) {
            return type.getName().startsWith("java.util.") && type.getName().matches("java\\.util\\.(ArrayList|LinkedList|ArrayDeque|PriorityQueue|Stack|Vector"
                + "|(Linked)?Hash(Map|Set)|TreeMap|EnumMap|Arrays\\$ArrayList|Collections\\$(Empty|Singleton)(List|Set|Map)"
                + "|ImmutableCollections\\$(List|Set|Map)(N|1|12))");
        }
    };

    private static final ThreadLocal<Probe> OWN = new ThreadLocal<Probe>() {
        @Override
        protected Probe initialValue() {
            return new Probe();
        }
    };
    /** How many calls each point lets pass before it looks at one. */
    static final int[] SKIP = new int[TraceFile.POINTS];
    private static final Site[] SITES = new Site[TraceFile.POINTS];
    private static final Probe FIRST = OWN.get();
    /** The number of the test that is running, from 1. */
    static int test;

    static {
        // A class that is first needed when the stack is full could never be initialized.
        TraceFile.open();
        Site.prepare();
        IS_PLAIN.get(Object.class);
    }

    private final Thread thread = Thread.currentThread();
    private long[] values = new long[2 * WIDEST];
    /** For a slot of a reference, its object. For that of a length, the elements if they are to be recorded. */
    private Object[] objects = new Object[2 * WIDEST];
    private boolean[] isListing = new boolean[2 * WIDEST];
    private int base, top;
    private Site site;
    private byte[] bytes = new byte[256];
    private int length;

    private Probe() {}

    /** Says that another test starts, which gives each point a new allowance. */
    public static void nextTest() {
        test++;
        Arrays.fill(SKIP, 0);
    }

    /** Puts the counts of all points in the trace. */
    public static void flush() {
        for (Site site : SITES) {
            if (site != null) {
                site.report();
            }
        }
    }

    /** Whether this pass of a point is looked at. */
    public static boolean due(int point) {
        return --SKIP[point] < 0;
    }

    /** Makes a statement of a probe that is an expression. */
    public static void done(boolean wasDue) {}

    private static Probe of(int point) {
        Probe probe = FIRST.thread == Thread.currentThread() ? FIRST : OWN.get();
        probe.site = SITES[point] != null ? SITES[point] : site(point);
        return probe;
    }

    private static synchronized Site site(int point) {
        if (SITES[point] == null) {
            SITES[point] = new Site(point);
            SITES[point].report();
        }
        return SITES[point];
    }

    /** Starts a sample. */
    public static Probe at(int point) {
        Probe probe = of(point);
        if (probe.top + WIDEST > probe.values.length) {
            probe.grow();
        }
        probe.base = probe.top += BELOW;
        probe.values[probe.base + CHOSEN] = probe.site.chooses() ? 1 : 0;
        return probe;
    }

    private void grow() {
        int room = 2 * values.length;
        objects = Arrays.copyOf(objects, room);
        isListing = Arrays.copyOf(isListing, room);
        values = Arrays.copyOf(values, room);
    }

    /** Sets the sample aside while its call runs. */
    public int hold() {
        values[base + HELD] = top;
        return base;
    }

    /** Goes on with the sample of a call that returns. */
    public static Probe resume(int point, int call) {
        Probe probe = of(point);
        probe.base = call;
        probe.cutTo((int) probe.values[call + HELD]);
        return probe;
    }

    /** Goes on with the sample of a call that throws, and adds which of the JDK's usual exceptions it is. */
    public static Probe threw(int point, int call, Throwable thrown) {
        Probe probe = resume(point, call);
        probe.values[call + CHOSEN] = probe.site.chooses() ? 1 : 0;
        return $$exceptions;
    }

    /** A copy of an array of integers, for the loops of a call that is being sampled; or null. */
    @SuppressWarnings("unchecked")
    public static <T> T copy(int point, T array) {
        if (array == null || SKIP[point] > 0 || Array.getLength(array) > LONGEST_ARRAY) {
            return null;
        }
        return of(point).site.affordsCopy(Array.getLength(array)) ? (T) duplicate(array) : null;
    }

    private static Object duplicate(Object array) {
        int size = Array.getLength(array);
        Object copy = Array.newInstance(array.getClass().getComponentType(), size);
        System.arraycopy(array, 0, copy, 0, size);
        return copy;
    }

    /** The size of a collection or a map, or -1 if asking for it might run code of the program. */
    public static int size(Object all) {
        if (all == null || !IS_PLAIN.get(all.getClass())) {
            return all == null ? 0 : -1;
        }
        return all instanceof Map ? ((Map<?, ?>) all).size() : ((Collection<?>) all).size();
    }

    public Probe add(long value) {
        values[top++] = value;
        return this;
    }

    public Probe add(boolean value) {
        return add(value ? 1 : 0);
    }

    public Probe add(double value) {
        return add(Double.doubleToLongBits(value));
    }

    /** 0 for null; else the position, from 1, of the first slot that has this object. */
    public Probe ref(Object object) {
        int number = identity(object);
        add(number < 0 ? top - base + 1 : number);
        objects[top - 1] = object;
        return this;
    }

    private int identity(Object object) {
        if (object == null) {
            return 0;
        }
        for (int slot = base; slot < top; slot++) {
            if (objects[slot] == object) {
                return slot - base + 1;
            }
        }
        return -1;
    }

    /** Two slots: the array as an object, and its length or -1. */
    public Probe array(Object array, boolean hasElements) {
        ref(array);
        int size = array == null ? -1 : Array.getLength(array);
        add(size);
        if (hasElements && size >= 0 && values[base + CHOSEN] == 1) {
            list(array, size);
        }
        return this;
    }

    private void list(Object array, int size) {
        int longest = array instanceof Object[] ? LONGEST_ARRAY_OF_OBJECTS : LONGEST_ARRAY;
        if (size <= SHORT_ARRAY || size <= longest && site.affords(size)) {
            objects[top - 1] = duplicate(array);
            isListing[top - 1] = true;
        }
    }

    /** Ends a sample, and records it if it was chosen or is unlike those before it. */
    public boolean end() {
        if (values[base + CHOSEN] == 1 || site.isNews(values, base, top - base)) {
            record();
        }
        cutTo(base - BELOW);
        return true;
    }

    /** Lets go of the slots from `end` on, among which may be those of samples that a full stack broke off. */
    private void cutTo(int end) {
        for (int slot = end; slot < top; slot++) {
            if (objects[slot] != null) {
                objects[slot] = null;
                isListing[slot] = false;
            }
        }
        top = end;
    }

    /** The point, its slots, and then each listing as its slot and its elements. A 0 ends the listings. */
    private void record() {
        length = 0;
        put(site.point);
        for (int slot = base; slot < top; slot++) {
            put(values[slot]);
        }
        Object[] others = null;
        for (int slot = base; slot < top; slot++) {
            if (isListing[slot]) {
                put(slot - base);
                if (objects[slot] instanceof Object[]) {
                    others = putObjects((Object[]) objects[slot], others == null ? new Object[0] : others);
                } else {
                    putIntegers(objects[slot], (int) values[slot]);
                }
            }
        }
        put(0);
        site.spend(length);
        TraceFile.append(bytes, length);
    }

    private void putIntegers(Object array, int size) {
        for (int i = 0; i < size; i++) {
            put(array instanceof int[] ? ((int[]) array)[i] : array instanceof byte[] ? ((byte[]) array)[i] : Array.getLong(array, i));
        }
    }

    /** An object that is in no slot is numbered by its first place among the `earlier` elements and these. */
    private Object[] putObjects(Object[] elements, Object[] earlier) {
        Object[] all = Arrays.copyOf(earlier, earlier.length + elements.length);
        System.arraycopy(elements, 0, all, earlier.length, elements.length);
        for (Object element : elements) {
            int number = identity(element);
            for (int i = 0; number < 0; i++) {
                number = all[i] == element ? WIDEST + i : -1;
            }
            put(number);
        }
        return all;
    }

    private void put(long value) {
        if (length + 10 > bytes.length) {
            bytes = Arrays.copyOf(bytes, 2 * bytes.length);
        }
        long rest = value << 1 ^ value >> 63;
        for (; rest >>> 7 != 0; rest >>>= 7) {
            bytes[length++] = (byte) (rest | 128);
        }
        bytes[length++] = (byte) rest;
    }
}
