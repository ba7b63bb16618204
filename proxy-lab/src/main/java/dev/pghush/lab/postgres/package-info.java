/** A throwaway PostgreSQL, from whichever source the machine offers. */
@NullMarked
package dev.pghush.lab.postgres;

import org.jspecify.annotations.NullMarked;
