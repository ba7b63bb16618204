/** Counts the heap that tables and queues take. It is for pghush's own modules, and no API. */
@NullMarked
package dev.pghush.core.count.internal;

import org.jspecify.annotations.NullMarked;
