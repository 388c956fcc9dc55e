import java.lang.reflect.Array;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;

/** What the arrays and the program's own objects hold before a call, to be compared with what they hold after it. */
final class PipelineFrame {
    /** A field of an object or, with no field, an element of an array. */
    private static final class Location {
        final Object holder;
        final Field field;
        final int index;
        final Object before;

        Location(Object holder, Field field, int index) throws IllegalAccessException {
            this.holder = holder;
            this.field = field;
            this.index = index;
            before = value();
        }

        Object value() throws IllegalAccessException {
            return field == null ? Array.get(holder, index) : field.get(holder);
        }

        boolean isPrimitive() {
            return (field == null ? holder.getClass().getComponentType() : field.getType()).isPrimitive();
        }

        boolean hasChanged() throws IllegalAccessException {
            return isPrimitive() ? !before.equals(value()) : before != value();
        }

        /** A row is all of an object or array; null and a field's name; or an array, a first and a last index. */
        boolean isIn(Object[] row) {
            switch (row.length) {
                case 1: return holder == row[0] || holder == null;
                case 2: return field != null && field.getName().equals(row[1]);
                default: return holder == row[0] && (Long) row[1] <= index && index <= (Long) row[2];
            }
        }
    }

    private final List<Location> locations = new ArrayList<>();
    private final Deque<Object> waiting = new ArrayDeque<>();
    private final ClassLoader program;

    /** Takes in all that can be reached from the static fields of `owner` and from `roots`. */
    PipelineFrame(Class<?> owner, List<Object> roots) throws IllegalAccessException {
        program = owner.getClassLoader();
        addFields(owner, null);
        roots.forEach(this::reach);
        Set<Object> seen = Collections.newSetFromMap(new IdentityHashMap<>());
        while (!waiting.isEmpty()) {
            Object holder = waiting.remove();
            if (!seen.add(holder)) {
                continue;
            }
            for (int index = 0; holder.getClass().isArray() && index < Array.getLength(holder); index++) {
                add(new Location(holder, null, index));
            }
            addFields(holder.getClass(), holder);
        }
    }

    /** The fields of an object, or with none the static ones. */
    private void addFields(Class<?> type, Object holder) throws IllegalAccessException {
        for (Class<?> own = type; own != null && own.getClassLoader() == program; own = own.getSuperclass()) {
            for (Field field : own.getDeclaredFields()) {
                if (Modifier.isStatic(field.getModifiers()) == (holder == null)) {
                    field.setAccessible(true);
                    add(new Location(holder, field, 0));
                }
            }
        }
    }

    private void add(Location location) {
        locations.add(location);
        reach(location.isPrimitive() ? null : location.before);
    }

    private void reach(Object value) {
        if (value != null) {
            waiting.add(value);
        }
    }

    boolean hasChangedOutside(Object[][] allowed) throws IllegalAccessException {
        for (Location location : locations) {
            if (location.hasChanged() && List.of(allowed).stream().noneMatch(location::isIn)) {
                return true;
            }
        }
        return false;
    }
}
