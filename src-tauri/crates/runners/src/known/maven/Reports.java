package umpire;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;

/** The reports that one goal writes, in a folder where those of earlier runs stay. */
final class Reports {
    private final File folder;
    private final Path step;
    private final Map<File, Long> earlier;

    Reports(File folder, Path step) {
        this.folder = folder;
        this.step = step;
        earlier = times();
    }

    void keep(Throwable failure) throws IOException {
        for (Map.Entry<File, Long> report : times().entrySet()) {
            if (report.getValue().equals(earlier.get(report.getKey()))) continue;
            Files.copy(report.getKey().toPath(), step.resolve(report.getKey().getName()));
        }
        if (failure != null) Build.write(step.resolve("failure"), Build.words(failure));
    }

    private Map<File, Long> times() {
        Map<File, Long> times = new HashMap<>();
        File[] files = folder.listFiles((parent, name) -> name.startsWith("TEST-") && name.endsWith(".xml"));
        for (File file : files == null ? new File[0] : files) times.put(file, file.lastModified());
        return times;
    }
}
