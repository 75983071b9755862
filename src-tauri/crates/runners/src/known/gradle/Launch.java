package umpire;

import java.io.File;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/**
 * Adds Umpire's arguments to a start of Gradle. No variable can name an init script, but GRADLE_OPTS can name
 * this as the main class, so the rest of the java command arrives here, from any wrapper and on any system.
 */
public final class Launch {
    private static final List<String> DROPPED = Arrays.asList(
            "--daemon", "--no-daemon", "--build-cache", "--no-build-cache", "--configuration-cache",
            "--continue", "--no-continue", "--continuous", "-t", "--fail-fast");
    private static final List<String> ADDED = Arrays.asList(
            "--no-daemon", "--no-build-cache", "--continue",
            // As properties, which older versions pass over.
            "-Dorg.gradle.configuration-cache=false", "-Dorg.gradle.unsafe.configuration-cache=false",
            "-Dorg.gradle.isolated-projects=false", "-Dorg.gradle.unsafe.isolated-projects=false");

    public static void main(String[] given) throws IOException, InterruptedException {
        List<String> command = new ArrayList<>();
        command.add(new File(System.getProperty("java.home"), "bin/java").getPath());
        // The new JVM takes these from the environment again.
        String inherited = " " + System.getenv("JAVA_TOOL_OPTIONS") + " " + System.getenv("JDK_JAVA_OPTIONS") + " ";
        for (String option : ManagementFactory.getRuntimeMXBean().getInputArguments()) {
            if (!inherited.contains(" " + option + " ")) command.add(option);
        }
        command.addAll(Arrays.asList(given));
        if (Build.isWanted()) {
            command.removeAll(DROPPED);
            List<String> options = command.contains("--") ? command.subList(0, command.indexOf("--")) : command;
            options.addAll(ADDED);
            options.add("--init-script");
            options.add(Build.scripts().resolve("gradle/init.gradle").toString());
        }
        ProcessBuilder gradle = new ProcessBuilder(command).inheritIO();
        // What the build starts gets the variable as the user had it.
        String ours = System.getenv("UMPIRE_SUITE_GRADLE");
        if (ours != null) gradle.environment().computeIfPresent("GRADLE_OPTS", (name, all) -> all.replace(ours, ""));
        System.exit(gradle.start().waitFor());
    }
}
