import java.lang.reflect.Array;
import java.lang.reflect.Constructor;
import java.lang.reflect.Executable;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Makes the calls that standard input lists, each with its classes loaded anew, and prints those that break their claim.
 * A line has, between tabs: a property that turns the check on, the start of the check's message, a class, a method,
 * and the simple name of the type and the value of each argument.
 */
public final class PipelineReplay {
    public static void main(String[] arguments) throws Exception {
        URL[] classes = {Path.of(arguments[0]).toUri().toURL()};
        for (String line : new String(System.in.readAllBytes(), StandardCharsets.UTF_8).split("\n")) {
            String[] words = line.split("\t");
            System.setProperty(words[0], "true");
            try (URLClassLoader loader = new URLClassLoader(classes, PipelineReplay.class.getClassLoader())) {
                call(Class.forName(words[2], true, loader), words[3], Arrays.copyOfRange(words, 4, words.length));
            } catch (InvocationTargetException e) {
                if (e.getCause() instanceof AssertionError && String.valueOf(e.getCause().getMessage()).startsWith(words[1])) {
                    System.out.println("\nbroken " + words[0]);
                }
            } catch (ReflectiveOperationException | RuntimeException | LinkageError e) {
                System.err.println(e);
            }
            System.clearProperty(words[0]);
        }
        System.out.flush();
        Runtime.getRuntime().halt(0);
    }

    private static void call(Class<?> owner, String name, String[] words) throws ReflectiveOperationException {
        for (Executable routine : name.equals("<init>") ? owner.getDeclaredConstructors() : owner.getDeclaredMethods()) {
            Class<?>[] types = routine.getParameterTypes();
            boolean isMeant = (name.equals("<init>") || routine.getName().equals(name)) && 2 * types.length == words.length;
            List<Object> values = new ArrayList<>();
            for (int i = 0; isMeant && i < types.length; i++) {
                isMeant = types[i].getSimpleName().equals(words[2 * i]);
                values.add(isMeant ? value(types[i], words[2 * i + 1], values) : null);
            }
            if (!isMeant) {
                continue;
            }
            routine.setAccessible(true);
            if (routine instanceof Constructor) {
                ((Constructor<?>) routine).newInstance(values.toArray());
            } else if (java.lang.reflect.Modifier.isStatic(routine.getModifiers())) {
                ((Method) routine).invoke(null, values.toArray());
            } else {
                Constructor<?> constructor = owner.getDeclaredConstructor();
                constructor.setAccessible(true);
                ((Method) routine).invoke(constructor.newInstance(), values.toArray());
            }
        }
    }

    /** A number, `[` and numbers, or `=` and the position of an earlier argument. */
    private static Object value(Class<?> type, String text, List<Object> earlier) {
        if (text.startsWith("=")) {
            return earlier.get(Integer.parseInt(text.substring(1)));
        }
        if (text.startsWith("[")) {
            String[] items = text.split(" ");
            Object array = Array.newInstance(type.getComponentType(), items.length - 1);
            for (int i = 1; i < items.length; i++) {
                Array.set(array, i - 1, value(type.getComponentType(), items[i], earlier));
            }
            return array;
        }
        long number = Long.parseLong(text);
        switch (type.getName()) {
            case "boolean": return number != 0;
            case "byte": return (byte) number;
            case "short": return (short) number;
            case "char": return (char) number;
            case "int": return (int) number;
            case "long": case "float": case "double": return number;
            default: return number == 0 ? null : type.getEnumConstants()[(int) number - 1];
        }
    }
}
