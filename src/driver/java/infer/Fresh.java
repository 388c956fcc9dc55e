package pipelinetests;

import java.lang.reflect.Array;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Scanner;

/**
 * Calls static methods with the inputs on standard input. A paragraph has a class and a method, then the simple names of
 * the parameters' types, then a line for each call. Tabs part the arguments, and spaces the elements of one.
 */
public final class Fresh {
    /** How long all the calls of one method may take. */
    private static final long MILLISECONDS = 400;
    private static final int CALLS_IN_A_TEST = 8;

    private Fresh() {}

    public static void main(String[] arguments) throws Exception {
        Scanner input = new Scanner(System.in, StandardCharsets.UTF_8.name()).useDelimiter("\n\n");
        while (input.hasNext()) {
            String[] lines = input.next().split("\n");
            Thread calls = new Thread(() -> call(lines));
            calls.start();
            calls.join(MILLISECONDS);
            System.out.println("\ndone");
            // Nothing can stop a thread, so the rest is left to another JVM.
            if (calls.isAlive()) {
                break;
            }
        }
        pipelineprobe.Probe.flush();
        Runtime.getRuntime().halt(0);
    }

    private static void call(String[] lines) {
        String[] names = lines[0].split("\t");
        for (Method method : methods(names[0])) {
            Class<?>[] types = method.getParameterTypes();
            Object[] simple = Arrays.stream(types).map(Class::getSimpleName).toArray();
            if (!method.getName().equals(names[1]) || !Arrays.equals(simple, lines[1].split("\t"))) {
                continue;
            }
            method.setAccessible(true);
            for (int line = 2; line < lines.length; line++) {
                if (line % CALLS_IN_A_TEST == 2) {
                    pipelineprobe.Probe.nextTest();
                }
                String[] words = lines[line].split("\t");
                Object[] values = new Object[types.length];
                Arrays.setAll(values, (int i) -> value(types[i], words[i]));
                try {
                    method.invoke(null, values);
                } catch (ReflectiveOperationException e) {
                    // The probes have seen what was thrown.
                }
            }
        }
    }

    private static Method[] methods(String owner) {
        try {
            return Class.forName(owner).getDeclaredMethods();
        } catch (ClassNotFoundException | LinkageError e) {
            return new Method[0];
        }
    }

    /** A floating-point value is given by the bits of a double. A list starts with `[`. */
    private static Object value(Class<?> type, String text) {
        if (text.equals("null")) {
            return null;
        }
        if (text.startsWith("[")) {
            String[] words = text.split(" ");
            Class<?> element = type.isArray() ? type.getComponentType() : char.class;
            Object array = Array.newInstance(element, words.length - 1);
            for (int i = 1; i < words.length; i++) {
                Array.set(array, i - 1, value(element, words[i]));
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
            case "float": return (float) Double.longBitsToDouble(number);
            case "double": return Double.longBitsToDouble(number);
            default: return number;
        }
    }
}
