import java.util.Objects;
import java.util.Random;

/** A queue in an array, whose ends wrap round. */
public class Ring {
    private final Object[] slots;
    private int head;
    private int tail;
    private int count;

    Ring(int room) {
        if (room < 1) throw new IllegalArgumentException("no room");
        slots = new Object[room];
    }

    boolean isEmpty() {
        return count == 0;
    }

    void put(Object item) {
        if (count == slots.length) throw new IllegalStateException("full");
        slots[tail] = Objects.requireNonNull(item);
        if (++tail == slots.length) tail = 0;
        count++;
    }

    Object take() {
        if (count == 0) return null;
        Object item = slots[head];
        slots[head] = null;
        if (++head == slots.length) head = 0;
        count--;
        return item;
    }

    public static void main(String[] arguments) {
        Random random = new Random(1);
        for (int room = 1; room < 30; room++) {
            Ring ring = new Ring(room);
            for (int step = 0; step < 200; step++) {
                try {
                    if (random.nextBoolean()) ring.put(new Object());
                    else ring.take();
                } catch (IllegalStateException full) {
                    ring.take();
                }
                ring.isEmpty();
            }
        }
    }
}
