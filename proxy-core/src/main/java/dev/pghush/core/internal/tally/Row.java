package dev.pghush.core.internal.tally;

/** What a tally had counted at one moment, in a form that can be added up. */
public interface Row<R extends Row<R>> {
    /** The same for rows that count the same thing, in every thread and process. It also orders rows of one size. */
    String key();

    /** The bytes that were counted. */
    long bytes();

    /** How many more there may have been. */
    long errorBytes();

    /** Both together, their errors too, under the names of this one. */
    R plus(R other);

    /** The same row with so many more {@link #errorBytes}. */
    R plusError(long bytes);
}
