package umpire;

import static java.nio.charset.StandardCharsets.UTF_8;
import static umpire.Reflect.get;
import static umpire.Reflect.parameter;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Stream;
import java.util.zip.CRC32;

/**
 * Maven goes by file times, and keeps what it made of a file that is gone. So just before a goal would make them
 * again, a folder's classes are deleted, unless they, their sources and the modules that they need are as Umpire's
 * last run left them. The same goes for each copy of a resource.
 */
final class Leftovers {
    /** Each is a folder of sources, and the folder that they are compiled or copied to. */
    private final Map<String, Path[]> pairs = new ConcurrentHashMap<>();
    /** Folders of classes that are compiled anew in this build. */
    private final Set<Path> renewed = ConcurrentHashMap.newKeySet();

    void beforeCompiling(Object goal) throws IOException {
        Object roots = parameter(goal, "compileSourceRoots");
        Path output = outputOf(goal);
        if (!(roots instanceof List) || output == null) return;
        boolean isStale = needsRenewed(goal, output);
        for (Object root : (List<?>) roots) sweep(Paths.get(root.toString()), output, true, isStale);
    }

    /** Another module's classes come as their folder, or as a jar beside it. */
    private boolean needsRenewed(Object goal, Path output) {
        for (String name : new String[] {"compilePath", "testPath", "classpathElements"}) {
            Object needed = parameter(goal, name);
            if (!(needed instanceof List)) continue;
            for (Object each : (List<?>) needed) {
                Path path = Paths.get(each.toString());
                for (Path other : renewed) {
                    boolean isItsJar = path.toString().endsWith(".jar") && other.getParent().equals(path.getParent());
                    if (!other.equals(output) && (path.equals(other) || isItsJar)) return true;
                }
            }
        }
        return false;
    }

    void beforeCopying(Object goal) throws IOException {
        Object resources = parameter(goal, "resources");
        Path output = outputOf(goal);
        if (!(resources instanceof List) || output == null) return;
        for (Object resource : (List<?>) resources) {
            String folder = get(resource, "Directory");
            if (folder == null || get(resource, "TargetPath") != null) continue;
            sweep(Paths.get(folder), output, false, false);
        }
    }

    /** Null if the goal is skipped, or writes outside the build's own folder. */
    private static Path outputOf(Object goal) {
        Object output = parameter(goal, "outputDirectory");
        Object project = parameter(goal, "project");
        for (String skip : new String[] {"skip", "skipMain"}) {
            if (Boolean.TRUE.equals(parameter(goal, skip))) return null;
        }
        if (!(output instanceof File) || project == null) return null;
        String own = get(project, "Build", "Directory");
        Path path = ((File) output).toPath().normalize();
        return path.startsWith(own) ? path : null;
    }

    private void sweep(Path sources, Path output, boolean isCode, boolean isStale) throws IOException {
        String key = UUID.nameUUIDFromBytes((sources + "\n" + output).getBytes(UTF_8)) + (isCode ? ".code" : ".data");
        boolean isOwn = sources.isAbsolute() && !output.startsWith(sources) && !sources.startsWith(output.getParent());
        if (!isOwn || pairs.put(key, new Path[] {sources, output}) != null) return;
        Properties last = new Properties();
        if (Files.exists(recordOf(key))) {
            try (InputStream in = Files.newInputStream(recordOf(key))) {
                last.load(in);
            }
        }
        Properties now = marks(sources, output, isCode);
        Set<String> names = new TreeSet<>(last.stringPropertyNames());
        // Of resources that Umpire has not seen copied, the project may leave some out and make others of their name.
        if (isCode) names.addAll(now.stringPropertyNames());
        if (!isStale && now.equals(last)) return;
        if (isCode) renewed.add(output);
        for (String name : names) {
            if (!isCode && last.get(name).equals(now.get(name))) continue;
            Path made = madeOf(name, output, isCode);
            Files.deleteIfExists(made);
            if (isCode && !now.containsKey(name)) deleteNested(made.toFile());
        }
    }

    private static void deleteNested(File outer) throws IOException {
        String start = outer.getName().replaceAll("\\.class$", "\\$");
        File[] nested = outer.getParentFile().listFiles((folder, name) -> name.startsWith(start));
        for (File file : nested == null ? new File[0] : nested) Files.delete(file.toPath());
    }

    void remember() throws IOException {
        for (Map.Entry<String, Path[]> pair : pairs.entrySet()) {
            Files.createDirectories(recordOf(pair.getKey()).getParent());
            try (OutputStream out = Files.newOutputStream(recordOf(pair.getKey()))) {
                marks(pair.getValue()[0], pair.getValue()[1], pair.getKey().endsWith(".code")).store(out, null);
            }
        }
    }

    private static Path recordOf(String key) {
        return Build.scripts().resolve("maven/built").resolve(key);
    }

    private static Path madeOf(String name, Path output, boolean isCode) {
        return output.resolve(isCode ? name.replaceAll("\\.java$", ".class") : name);
    }

    /** For each source of which something was made, the checksums of both. */
    private static Properties marks(Path sources, Path output, boolean isCode) throws IOException {
        Properties marks = new Properties();
        if (!Files.isDirectory(sources)) return marks;
        List<Path> files = new ArrayList<>();
        try (Stream<Path> all = Files.walk(sources)) {
            all.filter(file -> Files.isRegularFile(file) && (!isCode || file.toString().endsWith(".java")))
                    .forEach(files::add);
        }
        for (Path file : files) {
            String name = sources.relativize(file).toString();
            Path made = madeOf(name, output, isCode);
            if (Files.isRegularFile(made)) marks.setProperty(name, checksum(file) + " " + checksum(made));
        }
        return marks;
    }

    private static long checksum(Path file) throws IOException {
        CRC32 sum = new CRC32();
        byte[] chunk = new byte[1 << 14];
        try (InputStream in = Files.newInputStream(file)) {
            for (int size; (size = in.read(chunk)) > 0; ) sum.update(chunk, 0, size);
        }
        return sum.getValue();
    }
}
