package dev.pghush.server.analyze;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Consumer;

/**
 * Passes entries on in batches, in their order, to a second thread. Reading a log and judging its notices take about as
 * long as each other. The reader waits when a few batches are due, so they take little memory.
 */
final class Batches implements Consumer<Entry>, AutoCloseable {
    private static final int BATCH_BYTES = 128 << 10;
    private static final int MAX_BATCHES = 4;

    private final ExecutorService thread = Executors.newSingleThreadExecutor();
    private final Consumer<Entry> worker;
    private final Deque<CompletableFuture<Void>> due = new ArrayDeque<>();
    private List<Entry> batch = new ArrayList<>();
    private long bytes;

    Batches(Consumer<Entry> worker) {
        this.worker = worker;
    }

    @Override
    public void accept(Entry entry) {
        batch.add(entry);
        bytes += entry.bytes;
        if (bytes >= BATCH_BYTES) {
            pass();
        }
    }

    /** Waits until the worker has had all entries. */
    @Override
    public void close() {
        try {
            pass();
            due.forEach(CompletableFuture::join);
        } finally {
            thread.shutdown();
        }
    }

    private void pass() {
        List<Entry> full = batch;
        batch = new ArrayList<>(full.size());
        bytes = 0;
        due.add(CompletableFuture.runAsync(() -> full.forEach(worker), thread));
        if (due.size() > MAX_BATCHES) {
            due.remove().join();
        }
    }
}
