package dev.pghush.server.admin;

import static java.util.concurrent.TimeUnit.MINUTES;

import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.util.concurrent.DefaultThreadFactory;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.BooleanSupplier;
import java.util.function.Function;
import java.util.function.Supplier;

/** A thread that makes long replies, one at a time so that they fit the heap. The admin port's own thread only moves bytes. */
final class Worker implements Executor {
    /** More than can be open at once, since a request whose reader has gone waits for its turn too. */
    private static final int MAX_WAITING = 4 * AdminServer.MAX_SOCKETS;

    private final Executor thread;
    private final Semaphore places = new Semaphore(MAX_WAITING);

    Worker(String name) {
        thread = new ThreadPoolExecutor(
                0, 1, 5, MINUTES, new LinkedBlockingQueue<>(), new DefaultThreadFactory(name, true));
    }

    /** Makes a reply from an input once that is there, unless nobody wants it by then. */
    <T> CompletableFuture<Reply> reply(
            Supplier<CompletableFuture<T>> input, BooleanSupplier wanted, Function<T, Reply> reply) {
        if (!places.tryAcquire()) {
            return CompletableFuture.completedFuture(
                    Reply.text(HttpResponseStatus.SERVICE_UNAVAILABLE, "Too many requests wait for an answer."));
        }
        return input.get()
                .thenApplyAsync(given -> wanted.getAsBoolean() ? reply.apply(given) : Reply.nothing(), this)
                .whenComplete((made, failure) -> places.release());
    }

    @Override
    public void execute(Runnable task) {
        thread.execute(task);
    }
}
