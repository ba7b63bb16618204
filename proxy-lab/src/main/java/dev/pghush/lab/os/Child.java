package dev.pghush.lab.os;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** A process of the lab's, with its standard output and standard error gathered in one text. */
public final class Child implements AutoCloseable {
    private static final int MAX_OUTPUT = 32 << 20;

    private final String name;
    private final Process process;
    private final Cleanup cleanup;
    private final Thread reader;
    private final Semaphore reading = new Semaphore(1);
    private final ByteArrayOutputStream output = new ByteArrayOutputStream();

    /** Starts a command. The lab's own PostgreSQL and pghush variables do not reach it. */
    public Child(List<String> command, Map<String, String> environment) throws IOException {
        ProcessBuilder builder = new ProcessBuilder(command)
                .redirectErrorStream(true)
                .directory(new File(System.getProperty("java.io.tmpdir")));
        builder.environment().keySet().removeIf(variable -> variable.startsWith("PG"));
        builder.environment().putAll(environment);
        name = String.join(" ", command);
        Process started = builder.start();
        process = started;
        process.getOutputStream().close();
        cleanup = new Cleanup(() -> {
            List<ProcessHandle> descendants = started.descendants().toList();
            started.toHandle().destroy();
            if (!started.waitFor(2, SECONDS)) {
                started.destroyForcibly().waitFor();
            }
            descendants.forEach(ProcessHandle::destroyForcibly);
        });
        reader = new Thread(() -> gather(started.getInputStream()));
        reader.setDaemon(true);
        reader.start();
    }

    /** Starts a command. */
    public Child(String... command) throws IOException {
        this(List.of(command), Map.of());
    }

    /** Runs a command that must succeed, and returns its output. */
    public static String run(String... command) throws IOException {
        return new Child(command).succeed();
    }

    /** Waits for a successful end, and returns the output. */
    public String succeed() throws IOException {
        int status = exitStatus();
        if (status != 0) {
            throw new IOException(name + " ended with status " + status + ":\n" + output());
        }
        return output();
    }

    /** Waits for the end, for ten minutes at most. */
    public int exitStatus() throws IOException {
        try {
            if (!process.waitFor(10, MINUTES)) {
                throw new IOException(name + " did not end:\n" + output());
            }
            reader.join(SECONDS.toMillis(5));
            return process.exitValue();
        } catch (InterruptedException e) {
            throw new InterruptedIOException(name);
        } finally {
            close();
        }
    }

    /** Waits until the output has a match, and returns it. */
    public MatchResult awaitOutput(String regex) {
        Pattern pattern = Pattern.compile(regex);
        Machine.await(
                name + " to print " + regex, () -> pattern.matcher(output()).find() || !reader.isAlive());
        return pattern.matcher(output())
                .results()
                .findFirst()
                .orElseThrow(() -> new IllegalStateException(name + " ended early:\n" + output()));
    }

    /** Waits until a loopback port is open, and returns this. */
    public Child awaitPort(int port) {
        Machine.await(name + " to listen", () -> Machine.listening(port) || !alive());
        if (!alive()) {
            throw new IllegalStateException(name + " ended early:\n" + output());
        }
        return this;
    }

    /** What it has printed so far. */
    public String output() {
        return output.toString(UTF_8);
    }

    /** Leaves its output unread until the result is closed. */
    public Cleanup stallOutput() {
        reading.acquireUninterruptibly();
        return new Cleanup(reading::release);
    }

    /** Whether it still runs. */
    public boolean alive() {
        return process.isAlive();
    }

    /** Its process ID. */
    public long pid() {
        return process.pid();
    }

    /** Sends it a signal, such as {@code HUP}. */
    public void signal(String signal) throws IOException {
        run("sh", "-c", "kill -" + signal + " " + pid());
    }

    /** The CPU time that it has used, to the nanosecond where the system tells. */
    public long cpuNanos() throws IOException {
        File[] threads = new File("/proc/" + pid() + "/task").listFiles();
        if (threads == null) {
            return process.info().totalCpuDuration().orElseThrow().toNanos();
        }
        long nanos = 0;
        for (File thread : threads) {
            try {
                nanos += Long.parseLong(
                        Files.readString(thread.toPath().resolve("schedstat")).split(" ", 2)[0]);
            } catch (IOException e) {
                if (thread.exists()) {
                    throw e;
                }
            }
        }
        return nanos;
    }

    /** Its resident memory in bytes: the peak so far or the present size. Only Linux tells the peak. */
    public long residentBytes(boolean peak) throws IOException {
        Path status = Path.of("/proc/" + pid() + "/status");
        String kibibytes = Files.exists(status)
                ? Files.readString(status).replaceFirst("(?s).*" + (peak ? "VmHWM" : "VmRSS") + ":\\s*(\\d+).*", "$1")
                : run("ps", "-o", "rss=", "-p", String.valueOf(pid())).strip();
        return Long.parseLong(kibibytes) * 1024;
    }

    /** The part of its resident memory that no file backs, which is what a container's limit cannot reclaim. */
    public long anonymousBytes() throws IOException {
        String status = Files.readString(Path.of("/proc/" + pid() + "/status"));
        return 1024 * Long.parseLong(status.replaceFirst("(?s).*RssAnon:\\s*(\\d+).*", "$1"));
    }

    @Override
    public void close() {
        cleanup.close();
    }

    private void gather(InputStream in) {
        byte[] chunk = new byte[8192];
        try (in) {
            for (int length = in.read(chunk); length >= 0; length = in.read(chunk)) {
                reading.acquireUninterruptibly();
                reading.release();
                output.write(chunk, 0, output.size() < MAX_OUTPUT ? length : 0);
            }
        } catch (IOException closed) {
            // The process was destroyed.
        }
    }
}
