package record

// GapPoint says that one reading of a Polled log lacked the height Num, between two that it held. Either
// the log should have no gaps, or another member's has that height.
const GapPoint = "log gap"

// RetiredPoint says that a server exited after the operator had asked to remove it. It is no crash, and the member is gone for good.
const RetiredPoint = "exited on removal"

// AddressPoint begins the name of a point that ends in a server's IP address, by which the others' logs know it.
const AddressPoint = "address "
