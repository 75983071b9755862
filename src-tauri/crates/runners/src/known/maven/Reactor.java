package umpire;

import static umpire.Reflect.call;
import static umpire.Reflect.get;

import java.io.File;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.maven.eventspy.AbstractEventSpy;

/** Follows one start of Maven. It lets every module's tests run, and leaves the exit code as it would be. */
public final class Reactor extends AbstractEventSpy {
    private static final String[] CACHES = {
        "maven.build.cache.enabled", "develocity.cache.local.enabled", "develocity.cache.remote.enabled",
        "gradle.cache.local.enabled", "gradle.cache.remote.enabled"
    };
    /** Null where Umpire is not listening. */
    static volatile Reactor current;

    Build build;
    final Leftovers leftovers = new Leftovers();
    final Set<File> compiled = ConcurrentHashMap.newKeySet();
    /** Modules, by their folders. */
    final Set<File> tested = ConcurrentHashMap.newKeySet();
    /** By the execution of a goal. */
    final Map<Object, Reports> running = new ConcurrentHashMap<>();

    private final Set<File> failedInTests = ConcurrentHashMap.newKeySet();
    private Object request;
    private String behaviour;
    private boolean hasStarted;
    private boolean isBlocked;
    private Throwable cause;

    @Override
    public synchronized void onEvent(Object event) throws Exception {
        String kind = event.getClass().getSimpleName();
        if (kind.endsWith("MavenExecutionRequest") && Build.isWanted()) begin(event);
        else if (current == this && kind.endsWith("MavenExecutionResult")) end(event);
        else if (current == this && kind.endsWith("ExecutionEvent")) follow(event);
    }

    private void begin(Object started) throws Exception {
        request = started;
        build = new Build();
        build.note("began", "");
        behaviour = get(request, "ReactorFailureBehavior");
        Properties properties = get(request, "UserProperties");
        for (String cache : CACHES) properties.setProperty(cache, "false");
        current = this;
    }

    private void follow(Object event) throws Exception {
        String type = call(event, "getType").toString();
        hasStarted |= type.equals("ProjectStarted");
        if (type.equals("MojoSucceeded") || type.equals("MojoFailed")) goalEnded(event);
        if (type.equals("ProjectFailed") || type.equals("ProjectSkipped")) moduleStopped(event, type);
    }

    private void goalEnded(Object event) throws Exception {
        Object execution = get(event, "MojoExecution");
        Throwable failure = get(event, "Exception");
        Reports reports = running.remove(execution);
        if (failure != null && (reports != null || call(execution, "getArtifactId").equals("maven-failsafe-plugin"))) {
            failedInTests.add(get(event, "Project", "Basedir"));
        }
        if (reports != null) reports.keep(failure);
    }

    private void moduleStopped(Object event, String type) {
        File module = get(event, "Project", "Basedir");
        boolean onlyTestsFailed = module != null && failedInTests.contains(module);
        isBlocked |= module == null || !tested.contains(module);
        if (type.equals("ProjectSkipped")) return;
        if (!onlyTestsFailed && cause == null) cause = get(event, "Exception");
        // A module whose tests fail still has classes for those that depend on it.
        List<String> goals = get(request, "Goals");
        boolean publishes = goals.stream().anyMatch(goal -> goal.matches("(?i).*(deploy|publish|push|jib|release).*"));
        if (!behaviour.equals("FAIL_NEVER") && !publishes) {
            call(request, "setReactorFailureBehavior", onlyTestsFailed ? "FAIL_NEVER" : "FAIL_AT_END");
        }
        // Left to itself, Maven would have stopped before it published anything more.
        Properties properties = get(event, "Session", "UserProperties");
        properties.setProperty("maven.install.skip", "true");
        properties.setProperty("maven.deploy.skip", "true");
    }

    private void end(Object result) throws Exception {
        current = null;
        call(request, "setReactorFailureBehavior", behaviour);
        List<Throwable> errors = get(result, "Exceptions");
        if (!errors.isEmpty() && (isBlocked || !hasStarted)) {
            build.note("blocked", Build.words(cause == null ? errors.get(0) : cause));
        }
        build.note("ended", "");
        build.listLines(compiled);
        leftovers.remember();
    }
}
