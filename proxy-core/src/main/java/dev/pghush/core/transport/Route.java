package dev.pghush.core.transport;

import static java.util.concurrent.TimeUnit.SECONDS;

import dev.pghush.core.count.Books;
import dev.pghush.core.count.LabelSets;
import dev.pghush.core.internal.memory.Weight;
import dev.pghush.core.internal.socket.Listener;
import dev.pghush.core.internal.socket.Loop;
import dev.pghush.core.internal.socket.Socket;
import dev.pghush.core.policy.NoticePolicy;
import dev.pghush.core.policy.SessionIdentity;
import dev.pghush.core.tls.ListenerTls;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.LongConsumer;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A listener, the upstream that its clients are led to, and the policy for the notices between them. */
final class Route {
    /**
     * What a route is made from.
     *
     * @param inspectBytes how much of a notice the policy sees, as far as the memory allows
     * @param connectNanos is told, on an event loop, how long each connection to the upstream took
     */
    record Plan(
            String name,
            ProxySettings settings,
            NoticePolicy policy,
            Books books,
            int inspectBytes,
            LongConsumer connectNanos) {
        /** What a session weighs, whose client has TLS or not. */
        Weight sessionWeight(boolean encrypted) {
            return Weight.SESSION
                    .plus(encrypted ? Weight.TLS : Weight.NONE)
                    .plus(settings.upstreamTls().get() != null ? Weight.TLS : Weight.NONE)
                    .plus(new Weight(policy.sessionBytes(), 0));
        }
    }

    private static final Logger LOG = LoggerFactory.getLogger(Route.class);

    /** More than this in one turn would keep the loop's sessions waiting. */
    private static final int ACCEPTS_IN_TURN = 4;

    private final Plan plan;
    private final Admission admission;
    private final List<RouteContext> contexts;
    private final Loop acceptor;
    private final Listener listener;
    private final Address address;
    private int nextContext;

    Route(ProxyRuntime runtime, Plan plan) throws IOException {
        this.plan = plan;
        admission = runtime.admission();
        Upstream upstream = new Upstream(plan.settings(), runtime.resolver(), plan.connectNanos());
        LabelSets labelSets = new LabelSets(plan.settings().labelSets());
        contexts = runtime.loops().stream()
                .map(loop -> loop.executor()
                        .submit(() -> RouteContext.onThisThread(plan, loop, admission, upstream, labelSets))
                        .syncUninterruptibly()
                        .getNow())
                .toList();
        acceptor = runtime.loops().get(0);
        Address wanted = plan.settings().listen();
        listener = Binding.bind(wanted, acceptor.network()::listen);
        address = wanted instanceof Address.Tcp tcp ? new Address.Tcp(tcp.host(), listener.port()) : wanted;
        acceptor.executor().execute(() -> {
            listener.watch(acceptor.executor(), events -> accept());
            listener.want(true, false);
        });
    }

    Address address() {
        return address;
    }

    /** Whose the authenticated sessions are. */
    List<SessionIdentity> identities() {
        return contexts.stream()
                .flatMap(context -> context.connections().stream())
                .flatMap(connection -> connection.identity().stream())
                .toList();
    }

    /** How many sessions there may be, if the further ones are like this route's usual one. */
    int sessionLimit() {
        ListenerTls tls = plan.settings().listenerTls().get();
        return admission.limit(plan.sessionWeight(tls != null && tls.required()));
    }

    /** Runs an action on each connection, soon, and on that connection's loop. */
    void forEachConnection(Consumer<ClientConnection> action) {
        for (RouteContext context : contexts) {
            context.loop()
                    .executor()
                    .execute(() -> List.copyOf(context.connections()).forEach(action));
        }
    }

    /** Closes the listener and every connection. */
    void close() {
        acceptor.executor().submit(listener::close).awaitUninterruptibly(1, SECONDS);
        forEachConnection(ClientConnection::abandon);
        if (address instanceof Address.Unix unix) {
            unix.path().toFile().delete();
        }
    }

    @Override
    public String toString() {
        return "route " + plan.name() + " on " + address;
    }

    @SuppressWarnings("FutureReturnValueIgnored") // A closed listener ignores what it is told to want.
    private void accept() {
        try {
            for (int i = 0; i < ACCEPTS_IN_TURN; i++) {
                Socket socket = listener.accept();
                if (socket == null) {
                    return;
                }
                RouteContext context = contexts.get(nextContext);
                nextContext = (nextContext + 1) % contexts.size();
                context.loop().executor().execute(() -> ClientConnection.begin(context, socket));
            }
        } catch (IOException e) {
            // For want of descriptors, say. The connection goes on waiting, so trying again at once would spin.
            LOG.error("Cannot accept connections for the moment: {} ({})", Causes.describe(e), this);
            listener.want(false, false);
            acceptor.after(SECONDS.toNanos(1), () -> listener.want(true, false));
        }
    }
}
