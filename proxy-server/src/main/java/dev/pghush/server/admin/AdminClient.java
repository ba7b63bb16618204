package dev.pghush.server.admin;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static java.util.stream.Collectors.toSet;

import com.fasterxml.jackson.core.JsonProcessingException;
import dev.pghush.core.transport.Address;
import dev.pghush.server.report.Fleet;
import dev.pghush.server.report.Json;
import dev.pghush.server.report.Missing;
import io.netty.util.NetUtil;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.io.IOException;
import java.io.InputStream;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.SocketTimeoutException;
import java.net.URL;
import java.net.UnknownHostException;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeoutException;
import java.util.function.Function;
import java.util.function.IntFunction;
import java.util.function.IntToLongFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Asks many proxies at once. One that is slow or down costs only its own answer. */
public final class AdminClient {
    /** The most requests that it has open. */
    public static final int MAX_CALLS = 64;

    static final String TOO_OLD = "it is too old to merge; upgrade it to this version";

    /** What is asked of one proxy, which is one of the addresses of a name. */
    interface Call {
        Fleet to(Address.Tcp name, Address.Tcp proxy) throws IOException;
    }

    /** The proxy answered, and so it is there, but did not give what was asked for. */
    static final class Refused extends IOException {
        private static final long serialVersionUID = 1;

        Refused(String reason) {
            super(reason);
        }
    }

    private record Answer(Address.Tcp from, boolean reached, Fleet fleet) {}

    private final Executor threads = new ThreadPoolExecutor(
            0, MAX_CALLS, 10, SECONDS, new SynchronousQueue<>(), new DefaultThreadFactory("pghush-peer", true));

    private final Supplier<@Nullable String> token;
    private final Duration timeout;

    /** {@code timeout} bounds the lookup of a name, and then each answer as a whole. */
    public AdminClient(Supplier<@Nullable String> token, Duration timeout) {
        this.token = token;
        this.timeout = timeout;
    }

    /**
     * The snapshots of the proxies at some addresses, where a name stands for all its addresses. The future never fails.
     *
     * @param query for {@code /api/snapshot}
     * @param bytesFor how long each answer may be, given how many proxies there are
     */
    public CompletableFuture<Fleet> snapshots(
            List<Address.Tcp> names, IntFunction<String> query, IntToLongFunction bytesFor) {
        return askAll(names, proxies -> (name, proxy) -> {
            long deadline = System.nanoTime() + timeout.toNanos();
            try (InputStream in = open(proxy, "/api/snapshot?" + query.apply(proxies), "application/json", timeout)) {
                return in == null
                        ? Fleet.NONE
                        : Json.read(Fleet.class, new BoundedInput(in, bytesFor.applyAsLong(proxies), deadline));
            } catch (Json.Incomplete e) {
                throw new Refused(TOO_OLD);
            } catch (JsonProcessingException e) {
                throw new Refused("its answer is no snapshot of a pghush");
            }
        });
    }

    /** Makes a call to each address of each name. {@code calls} is told how many addresses there are. */
    CompletableFuture<Fleet> askAll(List<Address.Tcp> names, IntFunction<Call> calls) {
        List<Address.Tcp> distinct = names.stream().distinct().toList();
        List<CompletableFuture<List<Address.Tcp>>> lookups = distinct.stream()
                .map(name -> inTime(() -> addresses(name), problem -> List.of(name)))
                .toList();
        return all(lookups).thenCompose(resolved -> {
            Call call = calls.apply(resolved.stream().mapToInt(List::size).sum());
            return all(IntStream.range(0, distinct.size())
                            .mapToObj(i -> askName(distinct.get(i), resolved.get(i), call))
                            .toList())
                    .thenApply(fleets -> fleets.stream().reduce(Fleet.NONE, Fleet::plus));
        });
    }

    /** The body of an answer, or null if the proxy has nothing to say because it is the one that asks. */
    @Nullable
    InputStream open(Address.Tcp proxy, String path, String type, Duration silence) throws IOException {
        HttpURLConnection http =
                (HttpURLConnection) new URL("http://" + proxy + path).openConnection(java.net.Proxy.NO_PROXY);
        http.setConnectTimeout((int) timeout.toMillis());
        http.setReadTimeout((int) silence.toMillis());
        http.setInstanceFollowRedirects(false);
        String bearer = token.get();
        if (bearer != null) {
            http.setRequestProperty("Authorization", "Bearer " + bearer);
        }
        int status = http.getResponseCode();
        if (status == HttpURLConnection.HTTP_OK && type.equals(http.getContentType())) {
            return http.getInputStream();
        }
        try (InputStream error = requireNonNullElse(http.getErrorStream(), InputStream.nullInputStream())) {
            String sentence = new String(error.readNBytes(500), UTF_8).strip();
            return switch (status) {
                case HttpURLConnection.HTTP_NO_CONTENT -> null;
                case HttpURLConnection.HTTP_UNAUTHORIZED -> throw new Refused("it wants its admin token");
                case HttpURLConnection.HTTP_FORBIDDEN, HttpURLConnection.HTTP_UNAVAILABLE ->
                    throw new Refused("it refused: " + sentence);
                default ->
                    throw new Refused(
                            sentence.startsWith("No such route") ? TOO_OLD : "it is not the admin address of a pghush");
            };
        } finally {
            http.disconnect();
        }
    }

    private CompletableFuture<Fleet> askName(Address.Tcp name, List<Address.Tcp> addresses, Call call) {
        return all(addresses.stream()
                        .map(proxy -> inTime(
                                () -> new Answer(proxy, true, call.to(name, proxy)),
                                problem -> new Answer(
                                        proxy,
                                        problem instanceof Refused,
                                        new Fleet(List.of(), List.of(new Missing(proxy.toString(), reason(problem)))))))
                        .toList())
                .thenApply(answers -> {
                    // A name such as localhost has each proxy in both IP versions, and proxies often listen on one.
                    Set<Boolean> versions = answers.stream()
                            .filter(Answer::reached)
                            .map(each -> isIpv6(each.from))
                            .collect(toSet());
                    return answers.stream()
                            .filter(each -> versions.isEmpty() || versions.contains(isIpv6(each.from)))
                            .map(Answer::fleet)
                            .reduce(Fleet.NONE, Fleet::plus);
                });
    }

    private <T> CompletableFuture<T> inTime(Callable<T> work, Function<Throwable, T> otherwise) {
        CompletableFuture<T> result = new CompletableFuture<>();
        try {
            threads.execute(() -> {
                try {
                    result.complete(work.call());
                } catch (Exception e) {
                    result.completeExceptionally(e);
                }
            });
        } catch (RejectedExecutionException e) {
            result.completeExceptionally(new Refused("it was not asked, as " + MAX_CALLS + " requests are open"));
        }
        return result.orTimeout(timeout.toMillis(), MILLISECONDS).exceptionally(otherwise);
    }

    private String reason(Throwable problem) {
        if (problem instanceof Refused) {
            return String.valueOf(problem.getMessage());
        } else if (problem instanceof TimeoutException || problem instanceof SocketTimeoutException) {
            return "it did not answer within " + timeout.toSeconds() + " s";
        }
        return problem instanceof UnknownHostException
                ? "no proxy answers: the name is not known"
                : "no proxy answers: " + problem.getMessage();
    }

    /** A name with one address stays a name, for an HTTP proxy in between that goes by it. */
    private static List<Address.Tcp> addresses(Address.Tcp name) throws UnknownHostException {
        List<Address.Tcp> all = Stream.of(InetAddress.getAllByName(name.host()))
                .map(address -> new Address.Tcp(NetUtil.toAddressString(address), name.port()))
                .distinct()
                .toList();
        return all.size() == 1 ? List.of(name) : all;
    }

    private static boolean isIpv6(Address.Tcp address) {
        return address.host().contains(":");
    }

    private static <T> CompletableFuture<List<T>> all(List<CompletableFuture<T>> futures) {
        return CompletableFuture.allOf(futures.toArray(CompletableFuture<?>[]::new))
                .thenApply(done -> futures.stream().map(CompletableFuture::join).toList());
    }
}
