package dev.pghush.core.internal.count;

import static java.util.Objects.requireNonNull;

import dev.pghush.core.count.Books;
import dev.pghush.core.internal.memory.ByteQuota;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Makes books that share one quota, as those of all routes do. {@link Books} is API and this is not, so that class hands
 * its two private members over as it is initialized.
 */
public final class SharedBooks {
    private static volatile @Nullable Function<ByteQuota, Books> open;
    private static volatile @Nullable Consumer<Books> release;

    private SharedBooks() {}

    /** Only {@link Books} calls this. */
    public static void install(Function<ByteQuota, Books> toOpen, Consumer<Books> toRelease) {
        open = toOpen;
        release = toRelease;
    }

    /** Makes empty books whose series are charged to a quota. */
    public static Books open(ByteQuota quota) {
        if (open == null) {
            Books unused = new Books(); // This initializes the class.
        }
        return requireNonNull(open).apply(quota);
    }

    /** Gives their bytes back to the quota, once nothing more is counted in them. */
    public static void release(Books books) {
        requireNonNull(release).accept(books);
    }
}
