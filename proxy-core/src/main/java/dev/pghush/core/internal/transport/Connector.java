package dev.pghush.core.internal.transport;

import dev.pghush.core.internal.socket.IoLoop;
import dev.pghush.core.internal.socket.Leg;
import dev.pghush.core.protocol.StartupMessage;
import dev.pghush.core.tls.UpstreamTls;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.Promise;
import java.net.SocketAddress;
import java.util.Iterator;
import java.util.function.BooleanSupplier;
import java.util.function.LongConsumer;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Gets a session its server: it tries the upstream's addresses in turn, sends the start-up packet, and sees the answer. */
final class Connector {
    /** A server that has answered. Its answer is still unread. */
    record Reached(Leg leg, SocketAddress address) {}

    private final Upstream upstream;
    private final IoLoop loop;
    private final Supplier<StartupMessage> startup;
    private final BooleanSupplier dropMute;
    private final LongConsumer connectNanos;
    private final Promise<Reached> result;
    private final long began;
    private boolean triedOtherEncryption;

    /** {@code dropMute} takes the mute out of the start-up packet, and says whether there was one. */
    Connector(
            Upstream upstream,
            IoLoop loop,
            Supplier<StartupMessage> startup,
            BooleanSupplier dropMute,
            LongConsumer connectNanos) {
        this.upstream = upstream;
        this.loop = loop;
        this.startup = startup;
        this.dropMute = dropMute;
        this.connectNanos = connectNanos;
        result = loop.executor().newPromise();
        began = loop.now();
    }

    /** The outcome. Cancelling it closes what has been opened. */
    Future<Reached> result() {
        return result;
    }

    void begin() {
        Route.Settings settings = upstream.settings();
        Steps.then(
                result,
                upstream.resolve(loop, settings.connectTimeout()),
                addresses ->
                        tryNext(addresses.iterator(), settings.upstreamTls().get()),
                result::setFailure);
    }

    private void tryNext(Iterator<SocketAddress> addresses, @Nullable UpstreamTls tls) {
        SocketAddress address = addresses.next();
        Steps.then(
                result,
                open(address, tls),
                leg -> {
                    connectNanos.accept(loop.now() - began);
                    greet(leg, address, tls != null && tls.optional());
                },
                cause -> {
                    if (addresses.hasNext()) {
                        tryNext(addresses, tls);
                    } else {
                        result.setFailure(cause);
                    }
                });
    }

    private void greet(Leg leg, SocketAddress address, boolean tlsOptional) {
        Promise<UpstreamGreeting.Kind> answer = loop.executor().newPromise();
        answer.addListener(done -> {
            if (!done.isSuccess()) {
                leg.close();
            }
        });
        Steps.then(result, answer, kind -> answered(kind, leg, address, tlsOptional), result::setFailure);
        leg.send(startup.get().encode());
        new UpstreamGreeting(leg, loop.budget(), answer).begin();
    }

    /** Some refusals are worth another connection: with TLS, in clear, or without the mute. */
    private void answered(UpstreamGreeting.Kind kind, Leg leg, SocketAddress address, boolean tlsOptional) {
        boolean encrypted = leg.tls() != null;
        if (kind == UpstreamGreeting.Kind.REJECTION && !encrypted && mayTryTls()) {
            leg.close();
            tryTls(address);
        } else if (kind == UpstreamGreeting.Kind.REJECTION && encrypted && tlsOptional) {
            leg.close();
            upstream.fellToClear("the server rejects a user with TLS");
            greetAgain(address, null, false);
        } else if (kind == UpstreamGreeting.Kind.NO_OPTIONS && dropMute.getAsBoolean()) {
            leg.close();
            triedOtherEncryption = false;
            greetAgain(address, encrypted ? upstream.settings().upstreamTls().get() : null, tlsOptional);
        } else {
            if (encrypted) {
                upstream.encrypted();
            }
            if (kind == UpstreamGreeting.Kind.NOT_READY) {
                upstream.failed("it is starting, recovering or shutting down", startup.get());
            } else {
                upstream.answered();
            }
            result.setSuccess(new Reached(leg, address));
        }
    }

    private void greetAgain(SocketAddress address, @Nullable UpstreamTls tls, boolean tlsOptional) {
        Steps.then(result, open(address, tls), leg -> greet(leg, address, tlsOptional), result::setFailure);
    }

    private boolean mayTryTls() {
        Route.Settings settings = upstream.settings();
        return !triedOtherEncryption
                && settings.access().anyEncryption()
                && settings.upstreamTls().get() == null;
    }

    /** A loopback port may be a tunnel to a server that takes only TLS. If it has none, the client hears the rejection. */
    private void tryTls(SocketAddress address) {
        triedOtherEncryption = true;
        Steps.then(
                result,
                upstream.openEncrypted(loop, address),
                encrypted -> greet(encrypted, address, false),
                noTls -> greetAgain(address, null, false));
    }

    private Future<Leg> open(SocketAddress address, @Nullable UpstreamTls tls) {
        return upstream.open(loop, address, tls, upstream.settings().connectTimeout());
    }
}
