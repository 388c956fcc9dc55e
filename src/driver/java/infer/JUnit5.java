package pipelinetests;

import java.util.List;
import org.junit.platform.engine.TestExecutionResult;
import org.junit.platform.engine.TestSource;
import org.junit.platform.engine.discovery.DiscoverySelectors;
import org.junit.platform.engine.support.descriptor.MethodSource;
import org.junit.platform.launcher.EngineFilter;
import org.junit.platform.launcher.TestExecutionListener;
import org.junit.platform.launcher.TestIdentifier;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;

/** Runs the tests of JUnit's platform, but for those of JUnit 4. */
final class JUnit5 implements TestExecutionListener {
    static void run(List<Class<?>> classes) {
        LauncherDiscoveryRequestBuilder request = LauncherDiscoveryRequestBuilder.request();
        for (Class<?> type : classes) {
            request.selectors(DiscoverySelectors.selectClass(type));
        }
        LauncherFactory.create().execute(request.filters(EngineFilter.excludeEngines("junit-vintage")).build(), new JUnit5());
    }

    private static String name(TestIdentifier test) {
        TestSource source = test.getSource().orElse(null);
        if (source instanceof MethodSource) {
            return ((MethodSource) source).getClassName() + "." + ((MethodSource) source).getMethodName();
        }
        return test.getDisplayName();
    }

    @Override
    public void executionStarted(TestIdentifier test) {
        if (test.isTest()) {
            Suite.start();
        }
    }

    @Override
    public void executionSkipped(TestIdentifier test, String reason) {
        Suite.note("skipped", name(test));
    }

    @Override
    public void executionFinished(TestIdentifier test, TestExecutionResult result) {
        if (result.getStatus() == TestExecutionResult.Status.FAILED) {
            Suite.note("failed", name(test));
        } else if (test.isTest()) {
            Suite.note(result.getStatus() == TestExecutionResult.Status.SUCCESSFUL ? "passed" : "skipped", name(test));
        }
    }
}
