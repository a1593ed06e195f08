# Reads the released description and then the current one. Prints the current one, with each struct that starts with
# its size cut back to its released length, as an old program sees it.
#
# libabigail's own rule for this, has_data_member_inserted_at, is of no use: in version 2.2 it also lets the struct's
# old fields change their order and their types.

function attribute(name) {
    match($0, " " name "='[^']*'")
    return substr($0, RSTART + length(name) + 3, RLENGTH - length(name) - 4)
}

/<class-decl .*size-in-bits=/ { struct = attribute("name"); bits = attribute("size-in-bits") + 0 }
/<data-member / { offset = attribute("layout-offset-in-bits") + 0 }

NR == FNR {
    if (/<var-decl name='size'/ && offset == 0)
        released_bits[struct] = bits
    next
}

/<class-decl .*size-in-bits=/ && struct in released_bits && bits > released_bits[struct] {
    sub(/size-in-bits='[0-9]+'/, "size-in-bits='" released_bits[struct] "'")
}
/<data-member / { appended = struct in released_bits && offset >= released_bits[struct] }
!appended { print }
/<\/data-member>/ { appended = 0 }
