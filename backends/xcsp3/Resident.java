import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;

import dashboard.Input;
import main.Head;
import org.xcsp.parser.callbacks.SolutionChecker;

/**
 * Runs ACE or the solution checker for each line of input: a main class, then its arguments.
 *
 * ACE keeps caches and counters in static fields, and each search adds a shutdown hook that holds
 * its whole problem. All of those are put back as they were after each request.
 */
public class Resident {
    private interface Reset {
        void run() throws IllegalAccessException;
    }

    private static final String JAR = System.getProperty("java.class.path");
    private static final List<Reset> resets = new ArrayList<>();
    private static Head.AvailableClasses heuristics;

    public static void main(String[] unused) throws Exception {
        System.setErr(System.out);
        try (JarFile jar = new JarFile(JAR)) {
            for (JarEntry entry : Collections.list(jar.entries()))
                if (entry.getName().endsWith(".class"))
                    remember(entry.getName().replaceFirst("\\.class$", "").replace('/', '.'));
        }
        remember("java.lang.ApplicationShutdownHooks");
        BufferedReader requests = new BufferedReader(new InputStreamReader(System.in));
        for (String line; (line = next(requests)) != null;) {
            String[] words = line.split(" ");
            String[] arguments = Arrays.copyOfRange(words, 1, words.length);
            if (words[0].equals(Head.class.getName()))
                search(arguments);
            else
                SolutionChecker.main(arguments);
            for (Reset reset : resets)
                reset.run();
        }
    }

    private static String next(BufferedReader requests) throws IOException {
        Duration used = ProcessHandle.current().info().totalCpuDuration().orElse(Duration.ZERO);
        System.out.printf(Locale.ROOT, "%nready %.2f%n", used.toMillis() / 1000.0);
        return requests.readLine();
    }

    private static void search(String[] arguments) throws InterruptedException {
        Input.loadArguments(arguments);
        // A new Head unpacks every jar on the class path to list the heuristics. Once is enough.
        System.setProperty("java.class.path", heuristics == null ? JAR : "");
        Head head = new Head(Input.controlFilename);
        System.setProperty("java.class.path", JAR);
        if (heuristics == null)
            heuristics = head.availableClasses;
        head.availableClasses = heuristics;
        head.start();
        head.join();
    }

    @SuppressWarnings("unchecked")
    private static void remember(String className) throws ReflectiveOperationException {
        Field[] fields;
        try {
            fields = Class.forName(className).getDeclaredFields();
        } catch (LinkageError | ClassNotFoundException needsAnotherLibrary) {
            return;
        }
        for (Field field : fields) {
            if (!Modifier.isStatic(field.getModifiers()) || field.isSynthetic())
                continue;
            field.setAccessible(true);
            Object value = field.get(null);
            if (!Modifier.isFinal(field.getModifiers()))
                resets.add(() -> field.set(null, value));
            if (value instanceof Map) {
                Map<Object, Object> now = (Map<Object, Object>) value;
                Map<Object, Object> before = new LinkedHashMap<>(now);
                resets.add(() -> {
                    if (!before.equals(now)) {
                        now.clear();
                        now.putAll(before);
                    }
                });
            } else if (value instanceof Collection) {
                Collection<Object> now = (Collection<Object>) value;
                List<Object> before = new ArrayList<>(now);
                resets.add(() -> {
                    if (!before.equals(new ArrayList<>(now))) {
                        now.clear();
                        now.addAll(before);
                    }
                });
            }
        }
    }
}
