"""What the kubelet owes any pod: a decision, and admission if there is room."""
