package umpire;

import static umpire.Reflect.call;
import static umpire.Reflect.get;
import static umpire.Reflect.parameter;
import static umpire.Reflect.setParameter;

import java.io.File;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.maven.execution.MojoExecutionEvent;
import org.apache.maven.execution.MojoExecutionListener;

/** Sets Surefire's and Failsafe's parameters once the project has. */
public final class Goals implements MojoExecutionListener {
    private static final String SUREFIRE = "maven-surefire-plugin:test";
    private static final String FAILSAFE = "maven-failsafe-plugin:integration-test";

    @Override
    public void beforeMojoExecution(MojoExecutionEvent event) {
        Reactor reactor = Reactor.current;
        if (reactor == null) return;
        try {
            Object goal = get(event, "Mojo");
            String name = nameOf(event);
            if (name.matches("maven-(surefire|failsafe|invoker)-plugin:.*")) keepChildrenOut(goal);
            sweep(reactor.leftovers, name, goal);
            if (name.equals(SUREFIRE) || name.equals(FAILSAFE)) beforeTests(reactor, event, goal);
        } catch (Exception error) {
            throw new IllegalStateException("Umpire cannot follow this version of " + nameOf(event), error);
        }
    }

    @Override
    public void afterMojoExecutionSuccess(MojoExecutionEvent event) {
        Reactor reactor = Reactor.current;
        if (reactor == null || !nameOf(event).startsWith("maven-compiler-plugin:")) return;
        Object goal = get(event, "Mojo");
        offerAsm(reactor.build, goal);
        Object output = parameter(goal, "outputDirectory");
        if (output != null) reactor.compiled.add(new File(output.toString()));
    }

    /** Maven does not call this for a goal that fails in the usual way. */
    @Override
    public void afterExecutionFailure(MojoExecutionEvent event) {}

    private static String nameOf(MojoExecutionEvent event) {
        Object execution = get(event, "Execution");
        return call(execution, "getArtifactId") + ":" + call(execution, "getGoal");
    }

    private static void sweep(Leftovers leftovers, String name, Object goal) {
        try {
            if (name.startsWith("maven-compiler-plugin:")) leftovers.beforeCompiling(goal);
            if (name.startsWith("maven-resources-plugin:")) leftovers.beforeCopying(goal);
        } catch (IOException | RuntimeException unswept) {
            // The plugin's own check of what is stale remains.
        }
    }

    /** A build that a test starts is not the one that is judged. */
    private static void keepChildrenOut(Object goal) {
        Map<String, String> given = parameter(goal, "environmentVariables");
        Map<String, String> variables = given == null ? new HashMap<>() : new HashMap<>(given);
        variables.put(Build.INSIDE, "maven");
        setParameter(goal, "environmentVariables", variables);
    }

    private static void beforeTests(Reactor reactor, MojoExecutionEvent event, Object goal) throws Exception {
        File module = get(event, "Project", "Basedir");
        reactor.tested.add(module);
        Path step = reactor.build.step(module);
        reactor.running.put(get(event, "Execution"), new Reports(get(goal, "ReportsDirectory"), step));
        setParameter(goal, "disableXmlReport", false);
        Object reporter = parameter(goal, "statelessTestsetReporter");
        if (reporter != null) setParameter(reporter, "disable", false);
        setParameter(goal, "skipAfterFailureCount", 0);
        if (nameOf(event).equals(SUREFIRE)) narrow(reactor.build, event, goal);
        offerAsm(reactor.build, goal);
        String agent = reactor.build.agent(step);
        String options = parameter(goal, "argLine");
        // After the project's own JaCoCo, which must see the classes as they were compiled.
        if (agent != null) setParameter(goal, "argLine", (options == null ? "" : options) + " \"" + agent + "\"");
    }

    private static void offerAsm(Build build, Object goal) {
        // Maven's own is the newest, where it has one.
        for (Class<?> user : Arrays.asList(Reactor.class.getSuperclass(), goal.getClass())) {
            try {
                build.useAsm(user.getClassLoader().loadClass("org.objectweb.asm.ClassReader"));
            } catch (ClassNotFoundException absent) {
                // Another may have it.
            }
        }
    }

    /** `test` overrides the project's own choice, so it is set only where one goal runs all of a module's tests. */
    private static void narrow(Build build, MojoExecutionEvent event, Object goal) throws Exception {
        List<String> phases = get(event, "Session", "Goals");
        List<?> executions = get(event, "Execution", "Plugin", "Executions");
        Object failsafe = call(get(event, "Project"), "getPlugin", "org.apache.maven.plugins:maven-failsafe-plugin");
        boolean isAlone = executions.size() <= 1
                && (failsafe == null || Arrays.asList("clean", "compile", "test", "package").containsAll(phases));
        String chosen = parameter(goal, "test");
        List<String> patterns = new ArrayList<>();
        for (String[] test : build.only()) {
            patterns.add(test[0].replace('.', '/') + (test.length > 1 ? "#" + test[1] + "+" + test[1] + "[*]" : ""));
        }
        if (patterns.isEmpty() || !isAlone || chosen != null && !chosen.isEmpty()) return;
        setParameter(goal, "test", String.join(",", patterns));
        setParameter(goal, "failIfNoSpecifiedTests", false);
        setParameter(goal, "failIfNoTests", false);
        build.note("partial", "");
    }
}
