/** How the process's memory is shared out, and the budget for the bytes that sessions keep. This is no API. */
@NullMarked
package dev.pghush.core.internal.memory;

import org.jspecify.annotations.NullMarked;
