/** The bounded tables in which limits keep their state. It is no API. */
@NullMarked
package dev.pghush.rules.internal.table;

import org.jspecify.annotations.NullMarked;
