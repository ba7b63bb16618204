package dev.pghush.server.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A command that runs in this process's stead: it has its input and output, and gets its signals. */
final class ChildCommand {
    private static final Logger LOG = LoggerFactory.getLogger(ChildCommand.class);

    /** The JVM keeps QUIT for itself. */
    private static final List<String> SIGNALS = List.of("TERM", "INT", "HUP", "USR1", "USR2");

    /** The launcher may change these for the JVM. It then keeps the caller's value, perhaps empty, under a prefix. */
    private static final List<String> LAUNCHERS_VARIABLES = List.of("LC_ALL", "_JAVA_SR_SIGNUM");

    private final ProcessBuilder builder;

    ChildCommand(List<String> words) {
        builder = new ProcessBuilder(new ArrayList<>(words)).inheritIO();
        for (String variable : LAUNCHERS_VARIABLES) {
            String callers = environment().remove("PGHUSH_CALLERS_" + variable);
            if (callers != null) {
                environment().compute(variable, (name, ours) -> callers.isEmpty() ? null : callers);
            }
        }
    }

    /** Its name and its arguments, to change before it runs. */
    List<String> words() {
        return builder.command();
    }

    /** Its variables, to change before it runs. */
    Map<String, String> environment() {
        return builder.environment();
    }

    /**
     * Runs it to its end, and returns its status as a shell would.
     *
     * @throws IOException if it cannot be started
     */
    @SuppressWarnings("FutureReturnValueIgnored") // A signal that comes early waits for the start, and no more is due.
    int run() throws IOException, InterruptedException {
        CompletableFuture<Process> started = new CompletableFuture<>();
        SIGNALS.forEach(name -> Signals.on(name, () -> started.thenAccept(process -> pass(name, process))));
        started.complete(builder.start());
        return started.join().waitFor();
    }

    private static void pass(String signal, Process process) {
        // A terminal sends Ctrl-C to the command too, and many take a second one as an order to skip their clean-up.
        if (!process.isAlive() || (signal.equals("INT") && inForeground())) {
            return;
        }
        try {
            new ProcessBuilder("/bin/sh", "-c", "kill -s " + signal + " " + process.pid()).start();
        } catch (IOException e) {
            LOG.warn("SIG{} could not be passed on, so the command gets SIGTERM: {}", signal, e.getMessage());
            process.destroy();
        }
    }

    /** Whether this process's group is the one that its terminal sends signals to. Only Linux tells. */
    private static boolean inForeground() {
        try {
            String status = Files.readString(Path.of("/proc/self/stat"), ISO_8859_1);
            // Behind the name come the state, the parent, the group, the session, the terminal and its group.
            String[] fields = status.substring(status.lastIndexOf(')') + 2).split(" ", -1);
            return fields[2].equals(fields[5]);
        } catch (IOException notLinux) {
            return Terminal.present();
        }
    }
}
