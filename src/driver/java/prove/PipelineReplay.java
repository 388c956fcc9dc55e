import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;

/**
 * Makes the calls that standard input lists, each with its classes loaded anew, and prints those that break their claim.
 * A line has, between tabs: a property that turns the check on, the start of the check's message, a class, a method,
 * and the simple name of the type and the value of each argument.
 */
public final class PipelineReplay {
    /** How long one call may take. */
    private static final long MILLISECONDS = 10_000;
    /** What is read for the `]` that ends a list. */
    private static final Object END = new Object();

    public static void main(String[] arguments) throws Exception {
        URL[] classes = {Path.of(arguments[0]).toUri().toURL()};
        for (String line : new String(System.in.readAllBytes(), StandardCharsets.UTF_8).split("\n")) {
            String[] words = line.split("\t");
            System.setProperty(words[0], "true");
            Thread attempt = new Thread(() -> attempt(classes, words));
            attempt.start();
            attempt.join(MILLISECONDS);
            System.clearProperty(words[0]);
        }
        System.out.flush();
        Runtime.getRuntime().halt(0);
    }

    private static void attempt(URL[] classes, String[] words) {
        try (URLClassLoader loader = new URLClassLoader(classes, PipelineReplay.class.getClassLoader())) {
            Class<?> owner = Class.forName(words[2], true, loader);
            if (call(owner, words[3], Arrays.copyOfRange(words, 4, words.length), words[0] + ".frame")) {
                System.out.println("\nbroken " + words[0]);
            }
        } catch (InvocationTargetException e) {
            if (e.getCause() instanceof AssertionError && String.valueOf(e.getCause().getMessage()).startsWith(words[1])) {
                System.out.println("\nbroken " + words[0]);
            }
        } catch (Exception | LinkageError e) {
            System.err.println(e);
        }
    }

    /** Tells whether the call left a list of locations under the property `frame`, and changed another. */
    private static boolean call(Class<?> owner, String name, String[] words, String frame) throws ReflectiveOperationException {
        for (Executable routine : name.equals("<init>") ? owner.getDeclaredConstructors() : owner.getDeclaredMethods()) {
            Class<?>[] types = routine.getParameterTypes();
            boolean isMeant = (name.equals("<init>") || routine.getName().equals(name)) && 2 * types.length == words.length;
            List<Object> values = new ArrayList<>();
            for (int i = 0; isMeant && i < types.length; i++) {
                isMeant = types[i].getSimpleName().equals(words[2 * i]);
                values.add(isMeant ? value(types[i], Arrays.asList(words[2 * i + 1].split(" ")).iterator(), values) : null);
            }
            if (!isMeant) {
                continue;
            }
            routine.setAccessible(true);
            boolean hasReceiver = routine instanceof Method && !Modifier.isStatic(routine.getModifiers());
            Object receiver = hasReceiver ? create(owner) : null;
            PipelineFrame before = new PipelineFrame(owner, Arrays.asList(receiver, values.toArray()));
            System.getProperties().remove(frame);
            if (routine instanceof Constructor) {
                ((Constructor<?>) routine).newInstance(values.toArray());
            } else {
                ((Method) routine).invoke(receiver, values.toArray());
            }
            Object allowed = System.getProperties().remove(frame);
            if (allowed instanceof Object[][] && before.hasChangedOutside((Object[][]) allowed)) {
                return true;
            }
        }
        return false;
    }

    private static Object create(Class<?> type) throws ReflectiveOperationException {
        if (type.isEnum()) {
            return type.getEnumConstants()[0];
        }
        Constructor<?> constructor = type.getDeclaredConstructor();
        constructor.setAccessible(true);
        return constructor.newInstance();
    }

    /** The double of a rank: 0 is 0.0, and -1 is -0.0. */
    private static double real(long rank) {
        return rank < 0 ? -Double.longBitsToDouble(~rank) : Double.longBitsToDouble(rank);
    }

    /** A number, values between `[` and `]`, or `=` and the position of an earlier argument. */
    private static Object value(Class<?> type, Iterator<String> words, List<Object> earlier) throws ReflectiveOperationException {
        String text = words.next();
        if (text.startsWith("=")) {
            return earlier.get(Integer.parseInt(text.substring(1)));
        }
        if (text.equals("]")) {
            return END;
        }
        if (text.equals("[")) {
            Class<?> element = type.isArray() ? type.getComponentType() : char.class;
            List<Object> items = new ArrayList<>();
            for (Object item = value(element, words, earlier); item != END; item = value(element, words, earlier)) {
                items.add(item);
            }
            Object array = Array.newInstance(element, items.size());
            for (int i = 0; i < items.size(); i++) {
                Array.set(array, i, items.get(i));
            }
            return type.isArray() ? array : new String((char[]) array);
        }
        long number = Long.parseLong(text);
        switch (type.getName()) {
            case "boolean": return number != 0;
            case "byte": return (byte) number;
            case "short": return (short) number;
            case "char": return (char) number;
            case "int": return (int) number;
            case "long": return number;
            case "float": return (float) real(number);
            case "double": return real(number);
            default: return number == 0 ? null : type.isEnum() ? type.getEnumConstants()[(int) number - 1] : create(type);
        }
    }
}
