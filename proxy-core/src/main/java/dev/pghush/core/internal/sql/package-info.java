/** Cuts a client's SQL into tokens as it passes, and tells which statement it is. It keeps no literal, and is no API. */
@NullMarked
package dev.pghush.core.internal.sql;

import org.jspecify.annotations.NullMarked;
