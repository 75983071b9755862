package umpire;

import java.io.File;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.lang.reflect.Method;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.charset.StandardCharsets;
import java.security.ProtectionDomain;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.ToIntFunction;

/**
 * Runs in each test JVM, and writes down the project's classes as they load and the watched lines as they
 * first start. JaCoCo would take a line for unrun if a call on it throws, and two of it cannot share a JVM.
 * It is packed alone, so it has no nested class.
 */
public final class Agent implements ClassFileTransformer, ToIntFunction<String> {
    private static final boolean[] HAS_RUN = new boolean[1 << 20];
    private static final List<String> PLACES = new ArrayList<>();
    /** Unbuffered, since a test JVM may be halted. */
    private static OutputStream log;

    private final Map<String, Integer> numbers = new HashMap<>();
    private final Map<String, Boolean> ownLocations = new ConcurrentHashMap<>();
    private final Set<String> watched = new HashSet<>();
    private final Set<String> packages = new HashSet<>();
    private final File workspace;
    private Method sourceOf;
    private Method instrument;

    public static void premain(String step, Instrumentation instrumentation) {
        // A test may hand this JVM's options on to a child that cannot use them. An error would end that JVM.
        try {
            File folder = new File(new URI(step));
            Agent agent = new Agent(folder);
            log = new FileOutputStream(File.createTempFile("jvm", ".hits", folder));
            instrumentation.addTransformer(agent);
        } catch (Exception | LinkageError unheard) {
            // Umpire sees that there is no record.
        }
    }

    private Agent(File folder) throws IOException, ReflectiveOperationException {
        Properties settings = new Properties();
        try (InputStream in = new FileInputStream(new File(folder, "settings"))) {
            settings.load(in);
        }
        workspace = new File(settings.getProperty("workspace"));
        if (!settings.containsKey("probes")) return;
        for (String source : settings.getProperty("watched").split("\n")) {
            watched.add(source);
            packages.add(packageOf(source));
        }
        // The project may have an ASM of its own.
        URL[] path = {
            new File(settings.getProperty("probes")).toURI().toURL(),
            new File(settings.getProperty("asm")).toURI().toURL()
        };
        Class<?> probes = new URLClassLoader(path, null).loadClass("umpire.Probes");
        sourceOf = probes.getMethod("sourceOf", byte[].class);
        instrument = probes.getMethod("instrument", byte[].class, ToIntFunction.class);
    }

    /** Each watched line starts with a call of this. */
    public static void hit(int number) {
        if (!HAS_RUN[number]) record(number);
    }

    private static synchronized void record(int number) {
        write("ran", PLACES.get(number));
        HAS_RUN[number] = true;
    }

    private static synchronized void write(String kind, String what) {
        try {
            log.write((kind + "\t" + what + "\n").getBytes(StandardCharsets.UTF_8));
        } catch (IOException full) {
            // The tests must not fail for it.
        }
    }

    /** The number for a source and a line. */
    @Override
    public int applyAsInt(String place) {
        synchronized (Agent.class) {
            if (!numbers.containsKey(place)) {
                if (PLACES.size() == HAS_RUN.length) throw new IllegalStateException("too many lines");
                numbers.put(place, PLACES.size());
                PLACES.add(place);
            }
            return numbers.get(place);
        }
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        if (loader == null || name == null) return null;
        if (isOwn(domain)) write("loaded", name);
        if (!packages.contains(packageOf(name))) return null;
        String source = name.split("\\$")[0] + ".java";
        try {
            source = (String) sourceOf.invoke(null, (Object) bytes);
            if (!watched.contains(source)) return null;
            if (Class.forName(Agent.class.getName(), false, loader) == Agent.class) {
                return (byte[]) instrument.invoke(null, bytes, this);
            }
        } catch (ReflectiveOperationException | RuntimeException | LinkageError unfit) {
            // Noted below.
        }
        write("unsure", source);
        return null;
    }

    private boolean isOwn(ProtectionDomain domain) {
        URL location = domain == null || domain.getCodeSource() == null ? null : domain.getCodeSource().getLocation();
        if (location == null || !"file".equals(location.getProtocol())) return false;
        Boolean isOwn = ownLocations.get(location.getPath());
        if (isOwn == null) {
            try {
                isOwn = new File(location.toURI()).toPath().startsWith(workspace.toPath());
            } catch (Exception malformed) {
                isOwn = false;
            }
            ownLocations.put(location.getPath(), isOwn);
        }
        return isOwn;
    }

    private static String packageOf(String name) {
        return name.substring(0, name.lastIndexOf('/') + 1);
    }
}
