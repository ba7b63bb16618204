package dev.pghush.server.admin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toSet;

import dev.pghush.core.transport.Address;
import dev.pghush.server.report.Fleet;
import dev.pghush.server.report.Json;
import dev.pghush.server.report.Missing;
import dev.pghush.server.report.TailEvent;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;

/** The tails of many proxies as one. The lines of a replica come once, by however many ways it is reached. */
public final class Tails implements AutoCloseable {
    /** The most streams that a process has open. */
    public static final int MAX_STREAMS = 64;

    /** How often {@link #connect} should be called, to find replicas that have come or come back. */
    public static final Duration RETRY = Duration.ofSeconds(2);

    /** A proxy with nothing to say sends a comment far more often than this. */
    private static final Duration SILENCE = Duration.ofSeconds(30);

    /** Each stream has a thread and a socket, so all tails of a process share a bound. */
    private static final Semaphore STREAMS = new Semaphore(MAX_STREAMS);

    private final AdminClient client;
    private final String path;
    private final Consumer<TailEvent> listener;
    private final Set<Address.Tcp> open = ConcurrentHashMap.newKeySet();

    /** The address from which the lines of each replica are taken, by the replica's id. */
    private final Map<String, Address.Tcp> sources = new ConcurrentHashMap<>();

    private volatile Set<String> missing = Set.of();
    private volatile List<Address.Tcp> wanted = List.of();

    /** Makes a tail with no stream yet. {@code query} is for {@code /api/tail}, and the listener is called on many threads. */
    public Tails(AdminClient client, String query, Consumer<TailEvent> listener) {
        this.client = client;
        path = "/api/tail?" + query;
        this.listener = listener;
    }

    /**
     * Opens a stream to each address that has none, and ends those of names that are no longer given. It gives the
     * addresses that are missing and were not the time before.
     */
    public CompletableFuture<List<Missing>> connect(List<Address.Tcp> names) {
        wanted = names;
        return client.askAll(names, proxies -> this::follow).thenApply(answers -> {
            Set<String> before = missing;
            missing = answers.missing().stream().map(Missing::address).collect(toSet());
            return answers.missing().stream()
                    .filter(each -> !before.contains(each.address()))
                    .toList();
        });
    }

    /** Whether any stream is open. */
    public boolean connected() {
        return !open.isEmpty();
    }

    /** Each stream ends at its next line or comment. */
    @Override
    public void close() {
        wanted = List.of();
    }

    private Fleet follow(Address.Tcp name, Address.Tcp proxy) throws IOException {
        if (open.contains(proxy)) {
            return Fleet.NONE;
        } else if (!STREAMS.tryAcquire()) {
            throw new AdminClient.Refused("it was not asked, as too many tails are open");
        }
        boolean reading = false;
        try {
            InputStream in = client.open(proxy, path, "text/event-stream", SILENCE);
            if (in != null && open.add(proxy)) {
                Thread reader = new Thread(() -> read(name, proxy, in), "pghush-tail");
                reader.setDaemon(true);
                reader.start();
                reading = true;
            } else if (in != null) {
                in.close();
            }
            return Fleet.NONE;
        } finally {
            STREAMS.release(reading ? 0 : 1);
        }
    }

    private void read(Address.Tcp name, Address.Tcp proxy, InputStream in) {
        try (BufferedReader lines = new BufferedReader(new InputStreamReader(in, UTF_8))) {
            String type = "";
            for (String line = lines.readLine(); line != null && wanted.contains(name); line = lines.readLine()) {
                if (line.startsWith("data: ")) {
                    TailEvent.decode(type, line.substring("data: ".length()))
                            .filter(event -> isFirstWay(event, proxy))
                            .ifPresent(listener);
                }
                type = line.startsWith("event: ") ? line.substring("event: ".length()) : "";
            }
        } catch (Json.Incomplete e) {
            listener.accept(new TailEvent.Gap(proxy.toString(), AdminClient.TOO_OLD));
        } catch (IOException e) {
            // The next call of connect finds out why.
        } finally {
            sources.values().removeIf(proxy::equals);
            open.remove(proxy);
            STREAMS.release();
        }
    }

    private boolean isFirstWay(TailEvent event, Address.Tcp proxy) {
        String replica = event instanceof TailEvent.Line line
                ? line.replicaId()
                : event instanceof TailEvent.Lost lost ? lost.replicaId() : null;
        return replica == null
                || sources.computeIfAbsent(replica, first -> proxy).equals(proxy);
    }
}
