package pipelinetests;

import java.io.FileOutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;

/** Runs the tests in the classes that one file lists, and writes a line to another for each: its outcome, a tab, its name. */
public final class Suite {
    private static PrintStream outcomes;

    private Suite() {}

    public static void main(String[] arguments) throws Exception {
        outcomes = new PrintStream(new FileOutputStream(arguments[1]), true, "UTF-8");
        List<Class<?>> classes = new ArrayList<>();
        for (String name : Files.readAllLines(Paths.get(arguments[0]))) {
            try {
                classes.add(Class.forName(name, false, Suite.class.getClassLoader()));
            } catch (ClassNotFoundException e) {
                // A file need not have a class of its own name.
            }
        }
        try {
            $$run
        } catch (Throwable fatal) {
            // A thread that a test left running would keep the JVM alive.
            System.err.println("Exception in thread \"main\" " + fatal);
            System.exit(1);
        }
        System.exit(0);
    }

    static void start() {
        $$start
    }

    static void note(String outcome, String test) {
        outcomes.println(outcome + "\t" + test.replaceAll("\\p{Cntrl}", " "));
    }
}
