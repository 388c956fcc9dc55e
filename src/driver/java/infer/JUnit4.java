package pipelinetests;

import java.lang.reflect.Method;
import java.lang.reflect.Modifier;
import java.util.List;
import org.junit.runner.Description;
import org.junit.runner.JUnitCore;
import org.junit.runner.RunWith;
import org.junit.runner.notification.Failure;
import org.junit.runner.notification.RunListener;

/** Runs the tests of JUnit 4 and 3. */
final class JUnit4 extends RunListener {
    private boolean isNoted;

    static void run(List<Class<?>> classes) {
        JUnitCore core = new JUnitCore();
        core.addListener(new JUnit4());
        core.run(classes.stream().filter(JUnit4::hasTests).toArray(Class<?>[]::new));
    }

    private static boolean hasTests(Class<?> type) {
        boolean hasTests = type.isAnnotationPresent(RunWith.class) || junit.framework.Test.class.isAssignableFrom(type);
        for (Method method : type.getMethods()) {
            hasTests |= method.isAnnotationPresent(org.junit.Test.class);
        }
        return hasTests && !Modifier.isAbstract(type.getModifiers());
    }

    private void note(String outcome, Description test) {
        Suite.note(outcome, test.getClassName() + (test.getMethodName() == null ? "" : "." + test.getMethodName()));
        isNoted = true;
    }

    @Override
    public void testStarted(Description test) {
        isNoted = false;
        Suite.start();
    }

    @Override
    public void testFailure(Failure failure) {
        if (!isNoted || !failure.getDescription().isTest()) {
            note("failed", failure.getDescription());
        }
    }

    @Override
    public void testAssumptionFailure(Failure failure) {
        note("skipped", failure.getDescription());
    }

    @Override
    public void testIgnored(Description test) {
        note("skipped", test);
    }

    @Override
    public void testFinished(Description test) {
        if (!isNoted) {
            note("passed", test);
        }
    }
}
