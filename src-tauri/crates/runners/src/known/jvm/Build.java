package umpire;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Properties;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import java.util.jar.Manifest;
import javax.tools.JavaCompiler;
import javax.tools.ToolProvider;

/** The folder in which one start of Maven or Gradle leaves what build.rs reads. */
public final class Build {
    public static final String INSIDE = "UMPIRE_SUITE_INSIDE";

    private final Path asked = Paths.get(System.getenv("UMPIRE_SUITE"), "jvm");
    private final Path folder;
    /** Sources as `shop/Cart.java`. Null if no coverage is wanted. */
    private final List<String> watched;
    private Path probes;
    private File asm;

    public Build() throws IOException {
        folder = Files.createTempDirectory(asked, "build-");
        watched = Files.exists(asked.resolve("watched")) ? Files.readAllLines(asked.resolve("watched")) : null;
    }

    /** A build that a test starts is that test's business. */
    public static boolean isWanted() {
        String run = System.getenv("UMPIRE_SUITE");
        return run != null && System.getenv(INSIDE) == null && Files.isDirectory(Paths.get(run, "jvm"));
    }

    /** Where Umpire's scripts are. It outlives the run. */
    static Path scripts() {
        return Paths.get(System.getenv("UMPIRE_SUITE_JVM"));
    }

    static void write(Path file, String text) throws IOException {
        Files.write(file, text.getBytes(UTF_8));
    }

    public void note(String name, String text) throws IOException {
        write(folder.resolve(name), text);
    }

    /** The words of an error and of its causes. */
    public static String words(Throwable error) {
        StringBuilder words = new StringBuilder();
        for (int depth = 0; error != null && depth < 10; depth++, error = error.getCause()) {
            String own = error.getMessage() == null ? error.toString() : error.getMessage();
            if (words.indexOf(own) < 0) words.append(own).append('\n');
        }
        return words.toString();
    }

    /** The wanted tests, each as its class and, unless all of that is wanted, its method. Empty for all. */
    public List<String[]> only() throws IOException {
        List<String[]> tests = new ArrayList<>();
        for (String line : Files.readAllLines(asked.resolve("only"))) tests.add(line.split(" "));
        return tests;
    }

    /** A folder for one test task of a module. */
    public Path step(File module) throws IOException {
        Path step = Files.createTempDirectory(folder, "tests-");
        write(step.resolve("module"), module.getPath());
        return step;
    }

    /** Takes ASM from the build tool, so that nothing is downloaded. Without it no lines are measured. */
    public synchronized void useAsm(Class<?> reader) {
        if (watched == null || watched.isEmpty() || probes != null) return;
        try {
            asm = new File(reader.getProtectionDomain().getCodeSource().getLocation().toURI());
            probes = compileProbes();
        } catch (Exception | LinkageError unusable) {
            probes = null;
        }
    }

    private Path compileProbes() throws IOException {
        Path done = scripts().resolve("jvm").resolve("probes-" + asm.getName());
        if (Files.isDirectory(done)) return done;
        JavaCompiler javac = ToolProvider.getSystemJavaCompiler();
        Path draft = Files.createTempDirectory(folder, "probes-");
        OutputStream quiet = new ByteArrayOutputStream();
        String source = scripts().resolve("jvm/Probes.java").toString();
        String[] arguments = {
            "-source", "8", "-target", "8", "-proc:none", "-cp", asm.getPath(), "-d", draft.toString(), source
        };
        if (javac == null || javac.run(null, quiet, quiet, arguments) != 0) return null;
        try {
            return Files.move(draft, done);
        } catch (IOException anotherWasFirst) {
            return draft;
        }
    }

    /** The option that makes a test JVM record what it runs, or null. */
    public synchronized String agent(Path step) throws IOException {
        Path jar = folder.resolve("agent.jar");
        // The option has no way to escape these.
        if (watched == null || jar.toString().matches(".*[=\"].*")) return null;
        // A record without lines would say that none ran.
        if (!watched.isEmpty() && probes == null) return null;
        if (!Files.exists(jar)) pack(jar);
        Properties settings = new Properties();
        settings.setProperty("workspace", System.getenv("UMPIRE_SUITE_WORKSPACE"));
        if (probes != null) {
            settings.setProperty("watched", String.join("\n", watched));
            settings.setProperty("probes", probes.toString());
            settings.setProperty("asm", asm.getPath());
        }
        try (OutputStream out = Files.newOutputStream(step.resolve("settings"))) {
            settings.store(out, null);
        }
        // Agents get their argument in another encoding than the command line has.
        return "-javaagent:" + jar + "=" + step.toUri().toASCIIString();
    }

    private static void pack(Path jar) throws IOException {
        Manifest manifest = new Manifest();
        manifest.getMainAttributes().putValue("Manifest-Version", "1.0");
        manifest.getMainAttributes().putValue("Premain-Class", "umpire.Agent");
        try (JarOutputStream out = new JarOutputStream(Files.newOutputStream(jar), manifest);
                InputStream agent = Build.class.getResourceAsStream("Agent.class")) {
            out.putNextEntry(new JarEntry("umpire/Agent.class"));
            for (int each; (each = agent.read()) >= 0; ) out.write(each);
        }
    }

    /** Lists the lines that can run in the watched files, whether or not a test loaded them. */
    public void listLines(Collection<File> compiled) throws IOException, ReflectiveOperationException {
        if (probes == null) return;
        URL[] path = {probes.toUri().toURL(), asm.toURI().toURL()};
        try (URLClassLoader loader = new URLClassLoader(path, null)) {
            Object list = loader.loadClass("umpire.Probes")
                    .getMethod("list", Collection.class, Collection.class)
                    .invoke(null, compiled, watched);
            note("lines", (String) list);
        }
    }
}
