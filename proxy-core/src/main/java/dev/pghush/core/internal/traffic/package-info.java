/** Gives each byte of the server an owner: a statement, a start-up, or the time between statements. It is no API. */
@NullMarked
package dev.pghush.core.internal.traffic;

import org.jspecify.annotations.NullMarked;
