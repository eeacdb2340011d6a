# The rows of the verdict table that the benchmark's reviews pass through, over data that is indexed by address.
package system

claims contains {"ip": entry.ip, "named": object.get(entry, "hostname", "") != ""} if {
	some subset in input.request.object.subsets
	some entry in subset.addresses
}

denials contains sprintf("%s belongs to a %s of %s", [claim.ip, owner.kind, owner.namespace]) if {
	some claim in claims
	owner := data.addresses[claim.ip]
	owner.namespace != input.request.namespace
	true in {claim.named, owner.kind == "Pod"}
}

main := {
	"apiVersion": "admission.k8s.io/v1",
	"kind": "AdmissionReview",
	"response": {"uid": input.request.uid, "allowed": count(denials) == 0, "status": {"message": concat("\n", denials)}},
}
